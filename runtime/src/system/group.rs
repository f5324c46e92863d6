//! Groups of systems, before they are added to a schedule.

use super::IntoSystems;
use super::config::{IntoSystem, SystemConfig, SystemOrGroup};
use super::context::Context;
use super::rate::{Pace, Rate};
use crate::base::SystemResult;

pub(crate) type GroupHook = Box<dyn FnMut(&mut Context<'_>) -> SystemResult + Send>;

/// Systems and groups whose commands are applied together, when the group ends.
///
/// Systems after the group see those changes. If nothing in a group records commands or has a begin or end hook,
/// the group is no barrier: systems inside and outside it overlap freely.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// # use heddle_ecs::Rate;
/// # fn integrate() {}
/// # fn collide() {}
/// # fn draw() {}
/// let mut schedule = Schedule::new();
/// schedule.add(Group::new("physics").own_clock(Rate::per_second(60)).add(integrate).add(collide))?;
/// schedule.add(draw)?;
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
#[must_use = "add it to a schedule"]
pub struct Group {
    name: String,
    pub(crate) members: Vec<SystemConfig>,
    pub(crate) on_begin: Option<GroupHook>,
    pub(crate) on_end: Option<GroupHook>,
    pub(crate) pace: Option<Pace>,
    pub(crate) max_steps: Option<u32>,
}

impl Group {
    /// An empty group. Its name also works as a label.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), members: Vec::new(), on_begin: None, on_end: None, pace: None, max_steps: None }
    }

    /// Adds a system or group as the last member.
    #[allow(clippy::should_implement_trait, reason = "spelled as on `Schedule`")]
    pub fn add<M>(mut self, system: impl IntoSystem<M>) -> Self {
        self.members.push(system.into_system());
        self
    }

    /// Adds several systems or groups as the last members, in order.
    pub fn add_all<M>(mut self, systems: impl IntoSystems<M>) -> Self {
        self.members.extend(systems.into_systems());
        self
    }

    /// Runs `hook` when the group's parent starts, in turn with the begin hooks of its siblings.
    pub fn on_begin(self, hook: impl FnMut(&mut Context<'_>) -> SystemResult + Send + 'static) -> Self {
        Self { on_begin: Some(Box::new(hook)), ..self }
    }

    /// Runs `hook` when the group's parent ends, after the parent's commands are applied.
    pub fn on_end(self, hook: impl FnMut(&mut Context<'_>) -> SystemResult + Send + 'static) -> Self {
        Self { on_end: Some(Box::new(hook)), ..self }
    }

    /// Runs the group in steps at exactly `rate`, so not at all in some ticks and several times in others. Its commands
    /// are applied after each step, and [`Time::leftover`](crate::Time::leftover) tells later systems what remains.
    ///
    /// Each world has a clock of its own, which numbers the [steps](crate::Time::step) without gaps. That number keys
    /// the group's [`Rng`](crate::Rng)s, so what the group computes does not depend on the frame rate.
    pub fn own_clock(self, rate: Rate) -> Self {
        Self { pace: Some(Pace::OwnClock(rate)), ..self }
    }

    /// Runs the group once for every `seconds` of time that passes. Prefer [`own_clock`](Self::own_clock): here the
    /// step is rounded to an `f32`, random numbers depend on how the steps fall into ticks, and the worlds of a runtime
    /// share one clock.
    pub fn fixed_step(self, seconds: f32) -> Self {
        Self { pace: Some(Pace::FixedStep(seconds)), ..self }
    }

    /// The most steps that one run may take. Whole steps beyond that are dropped, so a long pause does not stall the
    /// program, and [`Schedule::dropped_steps`](crate::Schedule::dropped_steps) counts them.
    ///
    /// Unless this is called, an own clock has no limit, and a fixed step has one of 8.
    pub fn max_steps(self, max_steps: u32) -> Self {
        Self { max_steps: Some(max_steps), ..self }
    }
}

/// Tells the implementations of [`IntoSystem`] apart.
pub struct IsGroup;

#[diagnostic::do_not_recommend]
impl IntoSystem<IsGroup> for Group {
    fn into_system(mut self) -> SystemConfig {
        SystemConfig::new(std::mem::take(&mut self.name), SystemOrGroup::Group(Box::new(self)))
    }
}

impl std::fmt::Debug for Group {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Group").field("name", &self.name).field("members", &self.members).finish_non_exhaustive()
    }
}
