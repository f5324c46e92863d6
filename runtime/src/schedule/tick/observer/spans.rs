//! The `tracing` spans of one tick.
//!
//! A worker has neither the caller's subscriber nor its current span, so each job sets the one and names its parent.
//! Subscribers also reach for the thread's default when a span is left or closed, so it stays set until then.

use super::Activity;
use crate::parallel::probe::{EnteredSpans, TARGET};
use crate::schedule::tree::Tree;
use crate::system::{HookPoint, SystemId};
use rustc_hash::FxHashMap;
use std::sync::{Arc, OnceLock};
use tracing::dispatcher;
use tracing::{Dispatch, Level, Span, debug_span};

pub(super) struct Spans {
    dispatch: Dispatch,
    /// EnteredSpans by hand, because a guard would tie the schedule to this thread.
    tick: Span,
    nodes: FxHashMap<SystemId, TracedNode>,
}

struct TracedNode {
    name: Arc<str>,
    parent: Option<SystemId>,
    /// A group's span, made when the first thing in it runs.
    span: OnceLock<Span>,
}

impl Spans {
    #[inline]
    pub(super) fn are_wanted() -> bool {
        tracing::span_enabled!(target: TARGET, Level::DEBUG)
    }

    pub(super) fn begin(tree: &Tree, number: u64) -> Self {
        let node =
            |id| TracedNode { name: tree[id].name.as_str().into(), parent: tree[id].parent, span: OnceLock::new() };
        let nodes = tree.walk(tree.root()).map(|id| (id, node(id))).collect();
        let tick = debug_span!(target: TARGET, "tick", number);
        tick.with_subscriber(|(id, dispatch)| dispatch.enter(id));
        Self { dispatch: dispatcher::get_default(Dispatch::clone), tick, nodes }
    }

    /// Enters the span of `activity`, inside those of its groups. A group's members may be on several threads at
    /// once, so its span is entered around each of them.
    pub(super) fn enter(&self, activity: Activity) -> EnteredSpans {
        let node = &self.nodes[&activity.node()];
        let mut entered = EnteredSpans::under(&self.dispatch, &node.name);
        let group = if let Activity::Replay(group) = activity { Some(group) } else { node.parent };
        let (parent, name) = (self.enter_group(group, &mut entered), &*node.name);
        let span = match activity {
            Activity::Update(_) => debug_span!(target: TARGET, parent: parent, "system", name),
            Activity::Condition(..) => debug_span!(target: TARGET, parent: parent, "condition", name),
            Activity::Replay(_) => debug_span!(target: TARGET, parent: parent, "replay", name),
            Activity::Hook(_, point) => {
                let point = if point == HookPoint::Begin { "begin" } else { "end" };
                debug_span!(target: TARGET, parent: parent, "hook", name, point)
            }
        };
        entered.enter(span);
        entered
    }

    /// The tick's span stands for the root.
    fn enter_group(&self, group: Option<SystemId>, entered: &mut EnteredSpans) -> &Span {
        let Some(node) = group.map(|id| &self.nodes[&id]).filter(|node| node.parent.is_some()) else {
            return &self.tick;
        };
        let parent = self.enter_group(node.parent, entered);
        let span = node.span.get_or_init(|| debug_span!(target: TARGET, parent: parent, "group", name = &*node.name));
        entered.enter(span.clone());
        if span.is_disabled() { parent } else { span }
    }
}

impl Drop for Spans {
    fn drop(&mut self) {
        let _default = dispatcher::set_default(&self.dispatch);
        self.nodes.clear();
        std::mem::replace(&mut self.tick, Span::none()).with_subscriber(|(id, dispatch)| dispatch.exit(id));
    }
}
