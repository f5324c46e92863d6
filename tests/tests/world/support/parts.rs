//! The components of the tests.

use super::Log;
use heddle_ecs::prelude::*;
use heddle_ecs::{ComponentChange, ComponentHook};

/// The values of the parameter `P`, with which a scenario runs on either kind of storage.
pub const TABLE: bool = false;
pub const PACKED: bool = true;

pub const fn storage(packed: bool) -> Storage {
    if packed { Storage::Packed } else { Storage::Table }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pos(pub u32);
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vel(pub u32);
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hp<const P: bool>(pub u32);
pub struct Sel;
/// A packed tag.
pub struct Fly;
pub struct Link(pub Entity);

impl Component for Pos {}
impl Component for Vel {}
impl Component for Sel {}
impl Component for Link {}

impl Component for Fly {
    const STORAGE: Storage = Storage::Packed;
}

impl<const P: bool> Component for Hp<P> {
    const STORAGE: Storage = storage(P);
}

impl<const P: bool> Default for Hp<P> {
    fn default() -> Self {
        Self(100)
    }
}

/// Something that a hook, destructor or handler saw.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Seen {
    Create(Entity, u32),
    Destroy(Entity, u32),
    Dropped(u32),
    Event(Entity, ComponentChange),
}

/// A value that logs its hooks and its drop.
pub struct Traced<const P: bool>(pub u32, Log<Seen>);

impl<const P: bool> Component for Traced<P> {
    const STORAGE: Storage = storage(P);
    const ON_CREATE: Option<ComponentHook<Self>> = Some(|it, hook| it.1.push(Seen::Create(hook.entity(), it.0)));
    const ON_DESTROY: Option<ComponentHook<Self>> = Some(|it, hook| it.1.push(Seen::Destroy(hook.entity(), it.0)));
}

impl<const P: bool> Drop for Traced<P> {
    fn drop(&mut self) {
        self.1.push(Seen::Dropped(self.0));
    }
}

impl Log<Seen> {
    pub fn traced<const P: bool>(&self, value: u32) -> Traced<P> {
        Traced(value, self.clone())
    }

    /// Logs the events of `T` for as long as `world` lives.
    pub fn listen<T: Component>(&self, world: &mut World) {
        let log = self.clone();
        world.subscribe_component::<T>(move |_, event| log.push(Seen::Event(event.entity, event.change))).keep();
    }
}
