//! Gives an image's entities the required components that it lacks.
//!
//! An image lacks one if it was saved before the requirement was added, or if the required type is left out of the
//! state. The reverse can happen too: a left-out value that a restore would keep may require a component that its
//! entity does not have in the image. Adding that would change the restored state, so the left-out value is dropped.

use super::Image;
use super::aside::Aside;
use crate::short_sort::sort_short;
use crate::{ComponentType, FirstPanic, Requirement, Stamp};
use rustc_hash::FxHashMap;

/// What to do for each entity that has one combination of types.
struct Completion {
    make: Vec<Requirement>,
    drop: Vec<ComponentType>,
}

impl Completion {
    /// For an entity that has `held` in the image, and values of `kept` aside.
    fn new(mut held: Vec<ComponentType>, kept: Vec<ComponentType>) -> Self {
        // An image does not know in which order a bundle listed its types, so names decide between equal requirements.
        sort_short(&mut held, |ty| ty.name());
        let mut make = Requirement::missing_from(&held);
        make.retain(|requirement| !kept.contains(&requirement.component_type()));

        let mut available = held;
        available.extend(make.iter().map(|requirement| requirement.component_type()));
        available.extend(&kept);
        let mut drop = kept;
        drop.retain(|&ty| {
            Requirement::missing_from(&[ty]).iter().any(|needed| !available.contains(&needed.component_type()))
        });
        Self { make, drop }
    }
}

impl Aside {
    /// Adds the defaults that the entities of `image` need, and drops the kept values whose requirements it does not
    /// meet. False if a default panicked.
    pub(super) fn meet_requirements(&mut self, image: &Image, now: Stamp, panic: &mut FirstPanic) -> bool {
        let requires = |ty: &ComponentType| !ty.requirements().is_empty();
        let image_types = || image.stocks.iter().filter(|stock| !stock.values.is_empty()).map(|stock| stock.ty);
        let image_is_complete = image.meets_requirements || !image_types().any(|ty| requires(&ty));
        if image_is_complete && !self.types().any(|ty| requires(&ty)) {
            return true;
        }

        // Only the types that require or are required can make two entities of one table differ.
        let mut involved: Vec<_> = image_types().chain(self.types()).filter(requires).collect();
        let required = Requirement::missing_from(&involved);
        involved.extend(required.iter().map(|requirement| requirement.component_type()));
        let kept: Vec<_> = self.types().filter(|ty| involved.contains(ty)).collect();
        let packed = owners_by_slot(image, &involved);

        // For one entity, whether it has each of `packed` and then each of `kept`.
        let mut flags = Vec::new();
        for table in &image.tables {
            let mut completions = FxHashMap::<Vec<bool>, Completion>::default();
            for &entity in &image.entities[table.rows.clone()] {
                flags.clear();
                flags.extend(packed.iter().map(|(_, owns)| owns[entity.index()]));
                flags.extend(kept.iter().map(|&ty| self.holds(entity, ty)));
                if !completions.contains_key(&flags) {
                    let held_packed = packed.iter().filter(|(_, owns)| owns[entity.index()]).map(|&(ty, _)| ty);
                    let held = image.types_of(table).chain(held_packed).collect();
                    let held_aside = kept.iter().copied().filter(|&ty| self.holds(entity, ty)).collect();
                    completions.insert(flags.clone(), Completion::new(held, held_aside));
                }
                let completion = &completions[&flags];
                for &ty in &completion.drop {
                    self.drop_value(entity, ty, panic);
                }
                for &requirement in &completion.make {
                    if !self.add_default(entity, requirement, now, panic) {
                        return false;
                    }
                }
            }
        }
        true
    }
}

/// For each of `types` that the image holds as a packed type, whether the entity in each slot has one.
fn owners_by_slot(image: &Image, types: &[ComponentType]) -> Vec<(ComponentType, Vec<bool>)> {
    let mut packed = Vec::new();
    for stock in image.stocks.iter().filter(|stock| !stock.owners.is_empty() && types.contains(&stock.ty)) {
        let mut owns = vec![false; image.slot_count()];
        for owner in &stock.owners {
            owns[owner.index()] = true;
        }
        packed.push((stock.ty, owns));
    }
    packed
}
