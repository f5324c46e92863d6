//! State hashes of `glam`'s types.
//!
//! Each is hashed as the array of its elements, a matrix column by column. So the hash does not depend on whether
//! `glam` uses SIMD, nor on the unused fourth lane of a `Vec3A`.

use super::{StateHash, StateHasher};

macro_rules! hash_through {
    ($method:ident: $($name:ident)*) => {$(
        impl StateHash for glam::$name {
            #[inline]
            fn hash_state(&self, hasher: &mut StateHasher) {
                hasher.write(&self.$method());
            }
        }
    )*};
}

macro_rules! hash_masks {
    ($($name:ident $len:literal)*) => {$(
        impl StateHash for glam::$name {
            #[inline]
            fn hash_state(&self, hasher: &mut StateHasher) {
                hasher.write(&<[bool; $len]>::from(*self));
            }
        }
    )*};
}

hash_through!(to_array: Vec2 Vec3 Vec3A Vec4 Quat DVec2 DVec3 DVec4 DQuat);
hash_through!(to_array: I8Vec2 I8Vec3 I8Vec4 I16Vec2 I16Vec3 I16Vec4 IVec2 IVec3 IVec4 I64Vec2 I64Vec3 I64Vec4);
hash_through!(to_array: U8Vec2 U8Vec3 U8Vec4 U16Vec2 U16Vec3 U16Vec4 UVec2 UVec3 UVec4 U64Vec2 U64Vec3 U64Vec4);
hash_through!(to_array: ISizeVec2 ISizeVec3 ISizeVec4 USizeVec2 USizeVec3 USizeVec4);
hash_through!(to_cols_array: Mat2 Mat3 Mat3A Mat4 Affine2 Affine3 Affine3A DMat2 DMat3 DMat4 DAffine2 DAffine3);
hash_masks!(BVec2 2 BVec3 3 BVec3A 3 BVec4 4 BVec4A 4);
