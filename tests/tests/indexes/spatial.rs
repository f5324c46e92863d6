//! Searches in every kind of space, on awkward points. The scan has arithmetic of its own.

use crate::{Spot, registry};
use heddle_ecs::prelude::*;
use heddle_ecs::{Error, Format, Located, Space};

/// The tests that hold for each precision and number of axes.
macro_rules! searches {
    ($module:ident, $Float:ident, $axes:literal) => {
        mod $module {
            use super::*;

            type Coordinates = [$Float; $axes];

            struct Pos(Coordinates);
            impl Component for Pos {}
            impl Located for Pos {
                type Point = Coordinates;

                fn point(&self) -> Coordinates {
                    self.0
                }
            }

            /// Points, in a space that wraps from 0 to `width` if that is given.
            struct Cloud {
                world: World,
                width: Option<$Float>,
            }

            impl Cloud {
                fn new(points: impl IntoIterator<Item = Coordinates>, width: Option<$Float>) -> Self {
                    let mut world = World::new();
                    world.spawn_batch(points.into_iter().map(Pos));
                    if let Some(width) = width {
                        world.set_singleton(Space::<Pos>::wrapped([0.0; $axes], [width; $axes]).unwrap());
                    }
                    Self { world, width }
                }

                fn wrap(&self, x: $Float) -> $Float {
                    // The second remainder takes a result that was rounded up to the width back to 0.
                    self.width.map_or(x, |width| x.rem_euclid(width) % width)
                }

                fn distance_squared(&self, a: Coordinates, b: Coordinates) -> $Float {
                    let direct = a.into_iter().zip(b).map(|(a, b)| (self.wrap(a) - self.wrap(b)).abs());
                    direct.map(|gap| self.width.map_or(gap, |width| gap.min(width - gap))).map(|gap| gap * gap).sum()
                }

                /// The finite points, by handle.
                fn points(&self) -> Vec<(Entity, Coordinates)> {
                    let all = self.world.query::<(Entity, &Pos)>().into_iter().map(|(entity, pos)| (entity, pos.0));
                    let mut finite: Vec<_> = all.filter(|(_, point)| point.iter().all(|x| x.is_finite())).collect();
                    finite.sort_by_key(|&(entity, _)| entity);
                    finite
                }

                fn check(&mut self, centre: Coordinates, radii: &[$Float]) {
                    let points = self.points();
                    let all: Vec<_> = points.iter().map(|&(id, at)| (id, self.distance_squared(centre, at))).collect();
                    let mut ranked = all.clone();
                    ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
                    let index = self.world.spatial_index::<Pos, ()>();
                    let pair = |found: heddle_ecs::Neighbour<Coordinates>| (found.entity, found.distance_squared);

                    for &radius in radii {
                        let is_near = |found: &(Entity, $Float)| radius >= 0.0 && found.1 <= radius * radius;
                        let near: Vec<_> = all.iter().copied().filter(is_near).collect();
                        let found: Vec<_> = index.around(centre).within(radius).map(pair).collect();
                        assert_eq!(found, near, "within {radius} of {centre:?}");
                        let nearest = index.around(centre).nearest_within(radius).map(pair);
                        assert_eq!(nearest, ranked.first().copied().filter(is_near), "{radius} from {centre:?}");
                        if let Some(&(first, _)) = near.first() {
                            assert!(index.around(centre).except(first).within(radius).map(pair).eq(near[1..].to_vec()));
                        }
                    }
                    for k in [0, 1, 2, 9, 70] {
                        let found: Vec<_> = index.around(centre).k_nearest(k).into_iter().map(pair).collect();
                        assert_eq!(found, ranked[..k.min(ranked.len())], "{k} nearest to {centre:?}");
                    }
                    let is_rare = |entity: Entity| entity.slot() % 50 == 7;
                    let rare = index.around(centre).filter(is_rare).nearest().map(pair);
                    assert_eq!(rare, ranked.iter().copied().find(|found| is_rare(found.0)), "around {centre:?}");
                }

                /// The corners must be such that adding a width to them is exact.
                fn check_box(&mut self, min: Coordinates, max: Coordinates) {
                    let shifts = self.width.map_or(vec![0.0], |width| (-4..=4).map(|n| n as $Float * width).collect());
                    let is_inside = |axis: usize, x| {
                        shifts.iter().any(|shift| (min[axis] + shift..=max[axis] + shift).contains(&self.wrap(x)))
                    };
                    let mut inside = self.points();
                    inside.retain(|(_, point)| (0..$axes).all(|axis| is_inside(axis, point[axis])));
                    let index = self.world.spatial_index::<Pos, ()>();
                    assert!(index.in_box(min, max).eq(inside.iter().map(|&(id, _)| id)), "from {min:?} to {max:?}");
                }
            }

            fn random(rng: &mut Rng, width: $Float) -> Coordinates {
                std::array::from_fn(|_| rng.range(0.0..width))
            }

            #[test]
            fn searches_equal_a_scan_however_the_points_are_spread() {
                let spreads: [fn(Coordinates) -> Coordinates; 6] = [
                    |even| even,
                    |even| even.map($Float::floor),
                    |even| even.map(|x| x / 100.0 + if even[0] < 16.0 { 1.0 } else { 30.0 }),
                    |even| [even[0]; $axes],
                    |even| std::array::from_fn(|axis| if axis == 0 { even[0] } else { 5.0 }),
                    |even| std::array::from_fn(|axis| if axis == 0 { 5.0 } else { even[axis] }),
                ];
                let rng = &mut Rng::from_seed(1);
                for (spread, width) in spreads.into_iter().flat_map(|spread| [(spread, None), (spread, Some(32.0))]) {
                    let mut cloud = Cloud::new((0..1200).map(|_| spread(random(rng, 32.0))), width);
                    for _ in 0..4 {
                        cloud.check(spread(random(rng, 32.0)), &[0.0, 1.0, 3.0, 15.9, 20.0]);
                        cloud.check(random(rng, 96.0).map(|x| x - 32.0), &[2.0, 40.0]);
                        for size in [0.0, 4.0, 31.0, 40.0] {
                            let min = random(rng, 64.0).map(|x| x.floor() - 24.0);
                            cloud.check_box(min, min.map(|x| x + size));
                        }
                    }
                }
            }

            #[test]
            fn wild_points_and_radii_leave_the_finite_points_findable() {
                let rng = &mut Rng::from_seed(2);
                let mut points: Vec<_> = (0..10_000).map(|_| random(rng, 100.0)).collect();
                points[..1000].fill([50.0; $axes]);
                let wild = [$Float::NAN, $Float::INFINITY, -$Float::INFINITY, 1e30, -1e30, $Float::MAX, -0.0];
                for (number, value) in wild.into_iter().enumerate() {
                    for axis in 0..$axes {
                        points[1000 * (number + 1) + axis][axis] = value;
                    }
                }
                for width in [None, Some(100.0)] {
                    let mut cloud = Cloud::new(points.clone(), width);
                    for centre in [[50.0; $axes], [0.0; $axes], points[4000], [-1e30; $axes]] {
                        cloud.check(centre, &[$Float::NAN, -1.0, -0.0, 4.0, 1e30, $Float::INFINITY]);
                    }
                    let index = cloud.world.spatial_index::<Pos, ()>();
                    assert_eq!(index.unplaced().len(), 3 * $axes);
                    assert_eq!(index.around([1.0; $axes]).k_nearest(usize::MAX).len(), 10_000 - 3 * $axes);
                    assert_eq!(
                        index.in_box([-$Float::INFINITY; $axes], [$Float::INFINITY; $axes]).len(),
                        10_000 - 3 * $axes
                    );
                    for lost in [[$Float::NAN; $axes], [$Float::INFINITY; $axes]] {
                        assert_eq!(index.around(lost).within($Float::INFINITY).len(), 0);
                        assert_eq!(index.around(lost).nearest(), None);
                        assert_eq!(index.around(lost).k_nearest(3), []);
                        assert_eq!(index.in_box(lost, [60.0; $axes]).len(), 0);
                    }
                }
            }

            #[test]
            fn a_small_torus_gives_each_neighbour_once() {
                for width in [1.0, 2.0, 3.0] {
                    let stops = [-1e-17, 0.0, width, 0.5, 0.5, width / 2.0, width * (1.0 - $Float::EPSILON)];
                    let corner =
                        |number: usize| std::array::from_fn(|axis| stops[number / 7usize.pow(axis as u32) % 7]);
                    let mut cloud = Cloud::new((0..7usize.pow($axes)).map(corner), Some(width));
                    for number in (0..7usize.pow($axes)).step_by(5) {
                        cloud.check(corner(number), &[0.0, 0.25, 0.5, 0.75, 1.0, 2.0].map(|share| share * width));
                    }
                }
            }

            #[test]
            fn a_few_points_that_move_or_get_lost_are_followed() {
                let rng = &mut Rng::from_seed(3);
                let mut cloud = Cloud::new((0..800).map(|_| random(rng, 16.0)), Some(16.0));
                let ids: Vec<_> = cloud.world.entities().take(60).collect();
                for _ in 0..60 {
                    for _ in 0..3 {
                        let to = if rng.chance(0.3) { [$Float::NAN; $axes] } else { random(rng, 20.0) };
                        cloud.world.get_mut::<Pos>(ids[rng.range(0..ids.len())]).unwrap().0 = to;
                    }
                    cloud.check(random(rng, 16.0), &[4.0]);
                    let mut lost = ids.clone();
                    lost.retain(|&id| cloud.world.get::<Pos>(id).unwrap().0[0].is_nan());
                    assert_eq!(cloud.world.spatial_index::<Pos, ()>().unplaced(), lost);
                }
            }
        }
    };
}

searches!(flat_f32, f32, 2);
searches!(flat_f64, f64, 2);
searches!(solid_f32, f32, 3);
searches!(solid_f64, f64, 3);

fn offset_of_nearest(world: &mut World) -> [f32; 2] {
    world.spatial_index::<Spot, ()>().around([-1.0, 0.0]).nearest().unwrap().offset
}

#[test]
fn the_space_is_followed_and_comes_back_with_a_load() {
    let registry = registry();
    let mut world = World::new();
    world.spawn(Spot::<false>(8));
    assert_eq!(offset_of_nearest(&mut world), [9.0, 0.0]);

    let mut hashes = Vec::new();
    for (space, offset) in [
        (Space::<Spot>::wrapped([-5.0, -5.0], [5.0, 5.0]).unwrap(), [-1.0, 0.0]),
        (Space::walled([-5.0, -5.0], [5.0, 5.0]).unwrap(), [9.0, 0.0]),
        (Space::open(), [9.0, 0.0]),
    ] {
        world.set_singleton(space);
        assert_eq!(offset_of_nearest(&mut world), offset);
        for format in [Format::Binary, Format::Json] {
            let mut loaded = World::new();
            loaded.load(&registry, &world.save(&registry, format).unwrap()).unwrap();
            assert_eq!(offset_of_nearest(&mut loaded), offset);
            assert_eq!(loaded.spatial_index::<Spot, ()>().space(), space);
        }
        let hash = world.state_hash(&registry).unwrap();
        assert!(!hashes.contains(&hash));
        hashes.push(hash);
    }
}

#[test]
fn a_space_confines_points_by_its_kind() {
    let strayed = [-1.0, 12.0];
    assert_eq!(Space::<Spot>::open().confine(strayed), strayed);
    assert_eq!(Space::<Spot>::walled([0.0; 2], [10.0; 2]).unwrap().confine(strayed), [0.0, 10.0]);
    let torus = Space::<Spot>::wrapped([0.0; 2], [10.0; 2]).unwrap();
    assert_eq!(torus.confine(strayed), [9.0, 2.0]);
    assert_eq!(torus.confine([-1e-17, 10.0]), [0.0, 0.0]);
    assert_eq!(torus.offset([1.0, 9.0], [8.0, 3.0]), [-3.0, 4.0]);
    assert_eq!(torus.distance_squared([1.0, 9.0], [8.0, 3.0]), 25.0);
}

#[test]
fn a_space_tells_its_shape() {
    let shape = |space: Space<Spot>| (space.bounds(), space.is_wrapped());
    let (low, high) = ([0.0, 1.0], [10.0, 5.0]);
    assert_eq!(shape(Space::open()), (None, false));
    assert_eq!(shape(Space::walled(low, high).unwrap()), (Some((low, high)), false));
    assert_eq!(shape(Space::wrapped(low, high).unwrap()), (Some((low, high)), true));
}

#[test]
fn a_space_with_no_room_is_refused() {
    for max in [0.0, -1.0, f32::NAN, f32::INFINITY] {
        let error = Space::<Spot>::wrapped([0.0, 0.0], [1.0, max]).unwrap_err();
        assert!(matches!(error, Error::InvalidSpace { .. }), "{error}");
    }
    let error = serde_json::from_str::<Space<Spot>>(r#"{"walled": {"min": [0, 0], "max": [4, 0]}}"#).unwrap_err();
    assert!(error.to_string().contains("from [0.0, 0.0] to [4.0, 0.0]"), "{error}");
}
