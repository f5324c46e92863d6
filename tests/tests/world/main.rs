//! Worlds, components, queries, commands, events and change tracking, through the public API.

#[macro_use]
mod support;

mod buffers;
mod changes;
mod collector_flags;
mod collectors;
mod components;
mod entities;
mod events;
mod hooks;
mod marking;
mod partial_reads;
mod queries;
mod query_access;
mod query_lookups;
mod random;
mod rare_packed;
mod readers;
mod references;
mod replay;
mod sending;
mod structure;
mod turnover;
mod upkeep;
mod views;
