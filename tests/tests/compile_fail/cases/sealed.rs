struct Mine;
impl heddle_ecs::BundleParts for Mine {} //~ E0277 | sealed::Bundle
impl heddle_ecs::QueryData for Mine {} //~ E0277 | sealed::Data
impl heddle_ecs::QueryFilter for Mine {} //~ E0277 | sealed::Filter
impl heddle_ecs::SystemParam for Mine {} //~ E0277 | Sealed
impl heddle_ecs::RowParam for Mine {} //~ E0277 | Sealed

// Not sealed by a trait of its own, but it cannot be claimed for a term that writes.
impl<'a> heddle_ecs::ReadOnlyData for &'a mut Pos {} //~ E0271
