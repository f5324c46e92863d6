//! State hashes of `glam`'s types.
#![cfg(feature = "glam")]

use glam::{Affine3A, BVec3, BVec3A, DVec2, IVec3, Mat2, Mat3, Mat3A, Quat, USizeVec2, Vec3, Vec3A, Vec4};
use heddle_ecs::{StateHash, StateHasher};

fn hash(value: impl StateHash) -> u64 {
    let mut hasher = StateHasher::new();
    hasher.write(&value);
    hasher.finish()
}

#[test]
fn a_value_is_hashed_as_its_elements() {
    assert_eq!(hash(Vec3::new(1.0, 2.0, 3.0)), hash([1.0f32, 2.0, 3.0]));
    assert_eq!(hash(DVec2::new(1.0, f64::NAN)), hash([1.0, -f64::NAN]));
    assert_eq!(hash(IVec3::new(1, -2, 3)), hash([1i32, -2, 3]));
    assert_eq!(hash(USizeVec2::new(4, 5)), hash([4u64, 5]));
    assert_eq!(hash(BVec3::new(true, false, true)), hash([true, false, true]));
    assert_eq!(hash(Quat::IDENTITY), hash([0.0f32, 0.0, 0.0, 1.0]));
    assert_eq!(hash(Mat2::from_cols([1.0, 2.0].into(), [3.0, 4.0].into())), hash([1.0f32, 2.0, 3.0, 4.0]));
    assert_eq!(hash(Affine3A::from_translation(Vec3::Y)), hash((Mat3::IDENTITY, Vec3::Y)));
}

#[test]
fn the_unused_lane_of_an_aligned_type_is_left_out() {
    assert_eq!(hash(Vec3A::from_vec4(Vec4::new(1.0, 2.0, 3.0, 99.0))), hash(Vec3::new(1.0, 2.0, 3.0)));
    assert_eq!(hash(Mat3A::IDENTITY), hash(Mat3::IDENTITY));
    assert_eq!(hash(BVec3A::new(true, false, true)), hash(BVec3::new(true, false, true)));
}
