//! Values that book their own creation and drop. Each thread has its own books.

use crate::fuse::user_code;
use std::cell::RefCell;
use std::collections::BTreeSet;

#[derive(Default)]
struct Books {
    issued: u64,
    live: BTreeSet<u64>,
    tags: usize,
    double_drops: usize,
}

thread_local! {
    static BOOKS: RefCell<Books> = RefCell::default();
}

/// How many booked values exist. It fails if any was dropped twice.
#[track_caller]
pub fn live() -> usize {
    let (live, double_drops) = BOOKS.with_borrow(|books| (books.live.len() + books.tags, books.double_drops));
    assert_eq!(double_drops, 0, "values were dropped twice");
    live
}

/// A number on the heap, where a memory checker sees any misuse.
pub struct Owned {
    serial: u64,
    value: Box<u32>,
}

impl Owned {
    pub fn new(value: u32) -> Self {
        BOOKS.with_borrow_mut(|books| {
            books.issued += 1;
            books.live.insert(books.issued);
            Self { serial: books.issued, value: Box::new(value) }
        })
    }

    pub fn get(&self) -> u32 {
        assert!(BOOKS.with_borrow(|books| books.live.contains(&self.serial)), "a dropped value was read");
        *self.value
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        BOOKS.with_borrow_mut(|books| books.double_drops += usize::from(!books.live.remove(&self.serial)));
        user_code();
    }
}

/// A booked value of no size, which can only be counted.
pub struct Counted(());

impl Counted {
    pub fn new(_: u32) -> Self {
        BOOKS.with_borrow_mut(|books| books.tags += 1);
        Self(())
    }

    pub fn get(&self) -> u32 {
        0
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        BOOKS.with_borrow_mut(|books| match books.tags {
            0 => books.double_drops += 1,
            _ => books.tags -= 1,
        });
        user_code();
    }
}
