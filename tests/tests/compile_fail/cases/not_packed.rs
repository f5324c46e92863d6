// The error comes as the call is compiled, and points at no line. //~ E0080 | Storage::Packed | Pos
pub fn view_a_table_type(world: &World) {
    world.packed::<Pos>();
}
