use heddle_ecs::prelude::*;
use heddle_ecs::{ComponentHook, InTurn, NonSend, PackedMut, Scatter};
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Mutex;

pub struct Pos(pub f32);
pub struct Vel(pub f32);
pub struct Dense(pub f32);
pub struct Score(pub u32);

impl Component for Pos {}
impl Component for Vel {}
impl Component for Dense {
    const STORAGE: Storage = Storage::Packed;
}
