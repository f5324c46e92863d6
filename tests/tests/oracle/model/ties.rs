//! Parent links and edges, as plain lists that are searched from end to end.

use crate::program::*;
use std::collections::{BTreeMap, BTreeSet};

const ADDED: u64 = 0;
const CHANGED: u64 = 1;
const REMOVED: u64 = 2;

#[derive(Clone, Copy)]
pub struct Edge {
    pub source: Id,
    pub target: Id,
    pub weight: f32,
}

#[derive(Default)]
pub struct Ties {
    pub edges: [Vec<Edge>; TIES],
    parents: BTreeMap<Id, Id>,
    children: BTreeMap<Id, Vec<Id>>,
    /// Three words an event. For each relation: source, target and change. Last, for links: child, old and new parent.
    pub events: [Vec<u64>; TIES + 1],
}

impl Edge {
    /// Where it leads from `id`, if it does.
    fn leads_from(&self, tie: Tie, id: Id) -> Option<Id> {
        if self.source == id { Some(self.target) } else { (tie == PAIRING && self.target == id).then_some(self.source) }
    }

    fn comes_to(&self, tie: Tie, id: Id) -> Option<Id> {
        Self { source: self.target, target: self.source, ..*self }.leads_from(tie, id)
    }
}

impl Ties {
    pub fn parent(&self, id: Id) -> Option<Id> {
        self.parents.get(&id).copied()
    }

    pub fn children(&self, id: Id) -> Vec<Id> {
        self.children.get(&id).cloned().unwrap_or_default()
    }

    pub fn edges_from(&self, tie: Tie, id: Id) -> impl Iterator<Item = (Id, f32)> {
        self.edges[tie].iter().filter_map(move |edge| Some((edge.leads_from(tie, id)?, edge.weight)))
    }

    pub fn edges_to(&self, tie: Tie, id: Id) -> impl Iterator<Item = Id> {
        self.edges[tie].iter().filter_map(move |edge| edge.comes_to(tie, id))
    }

    /// `None` if that would close a cycle.
    pub fn link(&mut self, child: Id, parent: Option<Id>) -> Option<()> {
        if std::iter::successors(parent, |&above| self.parent(above)).any(|above| above == child) {
            return None;
        }
        let old = self.parents.remove(&child);
        if let Some(old) = old {
            self.children.entry(old).or_default().retain(|&other| other != child);
        }
        if let Some(parent) = parent {
            self.parents.insert(child, parent);
            self.children.entry(parent).or_default().push(child);
        }
        if old.is_some() || parent.is_some() {
            self.events[TIES].extend([child, old.unwrap_or(0), parent.unwrap_or(0)]);
        }
        Some(())
    }

    /// `None` if that would close a cycle.
    pub fn relate(&mut self, tie: Tie, source: Id, target: Id, weight: f32) -> Option<()> {
        if let Some(edge) = self.edges[tie].iter_mut().find(|edge| edge.leads_from(tie, source) == Some(target)) {
            edge.weight = weight;
            self.events[tie].extend([edge.source, edge.target, CHANGED]);
            return Some(());
        }
        if tie == CHAINING {
            let next = |&id: &Id| Some(self.edges_from(tie, id).next()?.0);
            if std::iter::successors(Some(target), next).any(|id| id == source) {
                return None;
            }
        }
        if tie == CHAINING || tie == PAIRING {
            self.remove(tie, |edge| edge.leads_from(tie, source).is_some());
        }
        if tie == PAIRING {
            self.unrelate_sources(tie, target);
        }
        self.edges[tie].push(Edge { source, target, weight });
        self.events[tie].extend([source, target, ADDED]);
        Some(())
    }

    pub fn unrelate(&mut self, tie: Tie, source: Id, target: Id) {
        self.remove(tie, |edge| edge.leads_from(tie, source) == Some(target));
    }

    pub fn unrelate_sources(&mut self, tie: Tie, target: Id) {
        self.remove(tie, |edge| edge.comes_to(tie, target).is_some());
    }

    fn remove(&mut self, tie: Tie, must_go: impl Fn(&Edge) -> bool) {
        for edge in self.edges[tie].extract_if(.., |edge| must_go(edge)) {
            self.events[tie].extend([edge.source, edge.target, REMOVED]);
        }
    }

    /// Removes the links and edges of an entity that has died.
    pub fn forget(&mut self, id: Id) {
        self.link(id, None);
        for child in self.children(id) {
            self.link(child, None);
        }
        for tie in 0..TIES {
            self.remove(tie, |edge| edge.leads_from(tie, id).is_some());
            self.unrelate_sources(tie, id);
        }
    }

    /// All that dies with `root`, in the order of dying.
    pub fn deaths(&self, root: Id, with_children: bool) -> Vec<Id> {
        let mut deaths = Vec::new();
        self.gather(root, with_children, &mut BTreeSet::new(), &mut deaths);
        deaths
    }

    fn gather(&self, id: Id, with_children: bool, met: &mut BTreeSet<Id>, deaths: &mut Vec<Id>) {
        if !met.insert(id) {
            return;
        }
        let mut victims = if with_children { self.children(id) } else { Vec::new() };
        victims.extend(self.edges_to(CASCADING, id));
        for &victim in victims.iter().rev() {
            self.gather(victim, true, met, deaths);
        }
        deaths.push(id);
    }
}
