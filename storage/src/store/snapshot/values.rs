//! Slices and vectors whose item type is known only at run time.

use crate::{FirstPanic, Singletons};
use std::any::{Any, TypeId};
use std::collections::VecDeque;
use std::marker::PhantomData;
use std::mem::{MaybeUninit, needs_drop};
use std::ops::Range;
use std::slice;

/// A `&[T]` with `T` erased.
#[derive(Clone, Copy)]
pub struct AnySlice<'a> {
    data: *const u8,
    len: usize,
    item_size: usize,
    item_type: TypeId,
    borrow: PhantomData<&'a ()>,
}

impl<'a> AnySlice<'a> {
    /// Erases the type of `items`.
    pub fn of<T: Any>(items: &'a [T]) -> Self {
        // SAFETY: the parts are those of a slice of `T` that is borrowed for `'a`.
        unsafe { Self::from_parts(items.as_ptr().cast(), items.len(), size_of::<T>(), TypeId::of::<T>()) }
    }

    /// A slice of one item.
    pub fn one(item: &'a dyn Any) -> Self {
        // SAFETY: the parts are those of one value that is borrowed for `'a`.
        unsafe { Self::from_parts(std::ptr::from_ref(item).cast(), 1, size_of_val(item), item.type_id()) }
    }

    /// # Safety
    /// `data` points to `len` live values of the type `item_type`, whose size is `item_size`, unchanged for `'a`.
    pub(super) unsafe fn from_parts(data: *const u8, len: usize, item_size: usize, item_type: TypeId) -> Self {
        Self { data, len, item_size, item_type, borrow: PhantomData }
    }

    /// The type of the items.
    pub fn item_type(self) -> TypeId {
        self.item_type
    }

    /// How many bytes one item takes.
    pub fn item_size(self) -> usize {
        self.item_size
    }

    /// How many items there are.
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The items in `range`, which must be within the slice.
    pub fn range(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len);
        Self { data: self.data.wrapping_add(range.start * self.item_size), len: range.len(), ..self }
    }

    /// The items, which must be of type `T`.
    pub fn typed<T: Any>(self) -> &'a [T] {
        assert!(self.item_type == TypeId::of::<T>(), "the items are not of type `{}`", std::any::type_name::<T>());
        // SAFETY: the type is right, and `from_parts` was promised the rest.
        unsafe { slice::from_raw_parts(self.data.cast(), self.len) }
    }
}

/// A `Vec<T>` with `T` erased. A method that is given items or a target of another type panics.
pub struct Values(Box<dyn Erased>);

/// What [`Values`] needs of a `Vec<T>`.
trait Erased: Any + Send + Sync {
    fn as_any_slice(&self) -> AnySlice<'_>;
    fn clone_range(&self, range: Range<usize>) -> Values;
    fn drop_from(&mut self, len: usize);
    fn forget_all(&mut self);
    fn assign(&mut self, items: AnySlice<'_>);
    fn push_clones(&mut self, items: AnySlice<'_>);
    fn overwrite(&mut self, at: usize, items: AnySlice<'_>);
    fn take_all(&mut self, other: &mut dyn Any);
    fn clone_first_onto(&self, target: &mut dyn Any);
    fn clone_onto_queue(&self, queue: &mut dyn Any);
    fn set_singleton(&self, singletons: &mut Singletons);
    /// # Safety
    /// `target` is unshared memory for the values in `range`. Its first `live` places hold values, and the rest none.
    unsafe fn clone_to(&self, range: Range<usize>, target: *mut u8, live: usize, panic: &mut FirstPanic) -> bool;
}

impl Values {
    /// No values of type `T`.
    pub fn new<T: Any + Clone + Send + Sync>() -> Self {
        Vec::<T>::new().into()
    }

    /// The values.
    pub fn as_slice(&self) -> AnySlice<'_> {
        self.0.as_any_slice()
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.as_slice().len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Clones of the values in `range`, which must be within the vector.
    pub fn clone_range(&self, range: Range<usize>) -> Self {
        self.0.clone_range(range)
    }

    /// Drops the values, and keeps their memory.
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    pub(super) fn truncate(&mut self, len: usize) {
        self.0.drop_from(len);
    }

    /// Writes clones of `items` over the values from `at` on, and appends those that reach past the end.
    pub(super) fn overwrite(&mut self, at: usize, items: AnySlice<'_>) {
        self.0.overwrite(at, items);
    }

    /// Becomes a copy of `items`, reusing what the present values own.
    pub fn assign(&mut self, items: AnySlice<'_>) {
        self.0.assign(items);
    }

    /// Appends clones of `items`.
    pub fn extend(&mut self, items: AnySlice<'_>) {
        self.0.push_clones(items);
    }

    /// Makes `target` a copy of the first value.
    pub fn clone_first_onto(&self, target: &mut dyn Any) {
        self.0.clone_first_onto(target);
    }

    /// Appends clones of the values to `queue`, a `VecDeque`.
    pub fn clone_onto_queue(&self, queue: &mut dyn Any) {
        self.0.clone_onto_queue(queue);
    }

    /// Makes the singleton of this type a copy of the first value, if there is one.
    pub fn set_singleton(&self, singletons: &mut Singletons) {
        self.0.set_singleton(singletons);
    }

    pub(super) fn append(&mut self, mut other: Self) {
        self.0.take_all(&mut *other.0);
    }

    /// Empties the vector without dropping its values.
    pub(super) fn forget_all(&mut self) {
        self.0.forget_all();
    }

    /// Writes clones of the values in `range` to `target`, dropping the `live` values that it starts with.
    ///
    /// False if a clone panicked. Then the first `live` places still hold values, old or new, and the rest none.
    ///
    /// # Safety
    /// `target` is aligned and unshared memory for that many values of this type. Its first `live` places hold values,
    /// and the rest none.
    pub(super) unsafe fn clone_to(
        &self,
        range: Range<usize>,
        target: *mut u8,
        live: usize,
        panic: &mut FirstPanic,
    ) -> bool {
        // SAFETY: `target` is unshared memory for these values, and holds `live` of them.
        unsafe { self.0.clone_to(range, target, live, panic) }
    }

    /// Copies the bytes of the values in `range` to `target`.
    ///
    /// # Safety
    /// `target` is vacant, unshared memory for that many values of this type, and these are not used or dropped again.
    pub(super) unsafe fn move_to(&self, range: Range<usize>, target: *mut u8) {
        let items = self.as_slice().range(range);
        // SAFETY: `range` was checked, and `target` is other memory with room for these bytes.
        unsafe { target.copy_from_nonoverlapping(items.data, items.len * items.item_size) }
    }
}

impl Clone for Values {
    fn clone(&self) -> Self {
        self.clone_range(0..self.len())
    }
}

impl<T: Any + Clone + Send + Sync> From<Vec<T>> for Values {
    fn from(values: Vec<T>) -> Self {
        Self(Box::new(values))
    }
}

fn downcast<T: Any>(value: &mut dyn Any) -> &mut T {
    value.downcast_mut().expect("the target has the type of the values")
}

impl<T: Any + Clone + Send + Sync> Erased for Vec<T> {
    fn as_any_slice(&self) -> AnySlice<'_> {
        AnySlice::of(self)
    }

    fn clone_range(&self, range: Range<usize>) -> Values {
        self[range].to_vec().into()
    }

    fn drop_from(&mut self, len: usize) {
        self.truncate(len);
    }

    fn overwrite(&mut self, at: usize, items: AnySlice<'_>) {
        let (replacing, new) = items.typed::<T>().split_at(items.len.min(self.len() - at));
        self[at..at + replacing.len()].clone_from_slice(replacing);
        self.extend_from_slice(new);
    }

    fn forget_all(&mut self) {
        // SAFETY: no element need be initialised for a length of zero.
        unsafe { self.set_len(0) }
    }

    fn assign(&mut self, items: AnySlice<'_>) {
        items.typed::<T>().clone_into(self);
    }

    fn push_clones(&mut self, items: AnySlice<'_>) {
        self.extend_from_slice(items.typed());
    }

    fn take_all(&mut self, other: &mut dyn Any) {
        if self.is_empty() { std::mem::swap(self, downcast(other)) } else { self.append(downcast(other)) }
    }

    fn clone_first_onto(&self, target: &mut dyn Any) {
        downcast::<T>(target).clone_from(&self[0]);
    }

    fn clone_onto_queue(&self, queue: &mut dyn Any) {
        downcast::<VecDeque<T>>(queue).extend(self.iter().cloned());
    }

    fn set_singleton(&self, singletons: &mut Singletons) {
        match (self.first(), singletons.get_mut::<T>()) {
            (Some(value), Some(present)) => present.clone_from(value),
            (Some(value), None) => drop(singletons.set(value.clone())),
            (None, _) => {}
        }
    }

    unsafe fn clone_to(&self, range: Range<usize>, target: *mut u8, live: usize, panic: &mut FirstPanic) -> bool {
        let source = &self[range];
        // Values with no destructor can simply be overwritten.
        let live = if needs_drop::<T>() { live } else { 0 };
        let (replacing, new) = source.split_at(live);
        let target = target.cast::<T>();
        // SAFETY: the two slices divide the target's unshared memory, and the first holds live values.
        let (old, vacant) = unsafe {
            (slice::from_raw_parts_mut(target, live), slice::from_raw_parts_mut(target.add(live).cast(), new.len()))
        };
        replace_with_clones(replacing, old, panic) && panic.catch(|| write_clones(new, vacant)).is_some()
    }
}

/// False if a clone panicked. It does not use `clone_from`, where a destructor's panic would look like a clone's.
fn replace_with_clones<T: Clone>(source: &[T], target: &mut [T], panic: &mut FirstPanic) -> bool {
    for (place, value) in target.iter_mut().zip(source) {
        let Some(clone) = panic.catch(|| value.clone()) else { return false };
        let old = std::mem::replace(place, clone);
        panic.guard(|| drop(old));
    }
    true
}

/// Writes a clone of each value, or none if one panics. It is not inlined, so that the optimiser knows that the slices
/// are distinct, and can copy plain data in bulk.
#[inline(never)]
fn write_clones<T: Clone>(source: &[T], target: &mut [MaybeUninit<T>]) {
    /// Drops the first `len` values if a clone panics.
    struct Written<'a, T> {
        places: &'a mut [MaybeUninit<T>],
        len: usize,
    }

    impl<T> Drop for Written<'_, T> {
        fn drop(&mut self) {
            for place in &mut self.places[..self.len] {
                // SAFETY: it was written below, and nothing else owns it.
                unsafe { place.assume_init_drop() };
            }
        }
    }

    let mut written = Written { places: target, len: 0 };
    // For plain data this compiles to one `memcpy`. A `for` loop copies field by field, which is twice as slow.
    written.places.iter_mut().zip(source).for_each(|(place, value)| {
        place.write(value.clone());
        written.len += 1;
    });
    std::mem::forget(written);
}
