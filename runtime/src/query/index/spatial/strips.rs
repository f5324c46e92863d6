//! A set of points, cut into strips that run along the first axis.
//!
//! The other axes are cut where the points are, so that strips hold about as many each. Unlike a grid of equal cells, this
//! needs no cell size and no bounds, and neither a crowd nor a point at 1e30 makes it large or slow. The cuts come from a
//! sample. They decide only how fast an answer is found.

use super::geometry::{Geometry, Interval, Region};
use super::point::{Coordinate, Point, is_finite};
use super::strip::{Placed, Strip};
use crate::parallel::{Grouped, Parallel};
use std::ops::Range;

/// A strip is this many times as wide as points are apart. A search for ten neighbours then reads about two strips in a
/// plane, and five in a volume.
const FLAT_STRIP_WIDTH: f64 = 3.2;
const SOLID_STRIP_WIDTH: f64 = 2.2;
/// Strips hold at least this many points on average.
const MIN_STRIP_LEN: usize = 16;
const SAMPLES_PER_CUT: usize = 16;

pub(super) struct Strips<P: Point> {
    /// For the second and the third axis, the ascending coordinates at which one band ends and the next begins.
    cuts: [Vec<P::Scalar>; 2],
    /// One for each pair of bands, with the second axis running fastest. None before the first fill.
    strips: Vec<Strip<P>>,
    /// The points by strip, and last those that are not finite.
    grouped: Grouped<Placed<P>>,
    /// Kept for its capacity.
    sample: Vec<P::Scalar>,
}

impl<P: Point> Default for Strips<P> {
    fn default() -> Self {
        Self { cuts: Default::default(), strips: Vec::new(), grouped: Grouped::new(), sample: Vec::new() }
    }
}

/// The band of an axis that holds `coordinate`.
#[inline(always)]
fn band_of<S: Coordinate>(cuts: &[S], coordinate: S) -> usize {
    cuts.partition_point(|&cut| cut <= coordinate)
}

impl<S: Coordinate, P: Point<Scalar = S>> Strips<P> {
    /// Replaces the points, and returns those that are left out because they are not finite.
    pub(super) fn fill(&mut self, points: &[Placed<P>], parallel: &Parallel) -> &[Placed<P>] {
        self.choose_cuts(points);
        let [y_cuts, z_cuts] = &self.cuts;
        let count = (y_cuts.len() + 1) * (z_cuts.len() + 1);
        parallel.group_by_key(points, count + 1, &mut self.grouped, |&Placed { point, .. }| {
            if !is_finite(point) {
                return count;
            }
            band_of(z_cuts, point.coordinate(2)) * (y_cuts.len() + 1) + band_of(y_cuts, point.coordinate(1))
        });
        self.strips.resize_with(count, Strip::new);
        parallel.for_each(&mut self.strips, |number, strip| strip.fill(self.grouped.group(number)));
        self.grouped.group(count)
    }

    fn choose_cuts(&mut self, points: &[Placed<P>]) {
        let mut strips_left = points.len() / MIN_STRIP_LEN;
        for cuts in &mut self.cuts {
            cuts.clear();
        }
        if strips_left < 2 {
            return;
        }
        let extents = [0, 1, 2].map(|axis| if axis < P::AXES { self.extent(points, axis) } else { 0.0 });
        let strip_width =
            spacing(extents, points.len()) * if P::AXES == 2 { FLAT_STRIP_WIDTH } else { SOLID_STRIP_WIDTH };
        for (axis, extent) in extents.into_iter().enumerate().take(P::AXES).skip(1) {
            let bands = ((extent / strip_width) as usize).clamp(1, strips_left);
            strips_left /= bands;
            self.take_sample(points, axis, bands * SAMPLES_PER_CUT);
            let cuts = &mut self.cuts[axis - 1];
            cuts.extend((1..bands).filter_map(|band| self.sample.get(band * self.sample.len() / bands)));
            cuts.dedup();
        }
    }

    /// How much of `axis` the points fill. It goes by the median gap, so outliers and the space between crowds do not count.
    fn extent(&mut self, points: &[Placed<P>], axis: usize) -> f64 {
        const GAPS: usize = 15;
        self.take_sample(points, axis, 8 * GAPS);
        let Some(last) = self.sample.len().checked_sub(1) else { return 0.0 };
        let quantile = |number: usize| -> f64 { self.sample[number * last / GAPS].into() };
        let mut gaps: [f64; GAPS] = std::array::from_fn(|gap| quantile(gap + 1) - quantile(gap));
        gaps.sort_unstable_by(f64::total_cmp);
        gaps[GAPS / 2] * GAPS as f64
    }

    /// Leaves in `sample` the sorted, finite coordinates of up to `count` points.
    fn take_sample(&mut self, points: &[Placed<P>], axis: usize, count: usize) {
        // Steps of the golden ratio spread evenly, and fall in with no pattern in the order of the rows.
        const GOLDEN_STEP: u32 = 0x9e37_79b9;
        self.sample.clear();
        for number in 0..count.min(points.len()) as u32 {
            let place = (u64::from(number.wrapping_mul(GOLDEN_STEP)) * points.len() as u64) >> u32::BITS;
            let coordinate = points[place as usize].point.coordinate(axis);
            if coordinate.is_finite() {
                self.sample.push(coordinate);
            }
        }
        self.sample.sort_unstable_by(S::total_cmp);
    }

    #[inline(always)]
    fn strip(&self, y_band: usize, z_band: usize) -> &Strip<P> {
        &self.strips[z_band * (self.cuts[0].len() + 1) + y_band]
    }

    /// Calls `visit` on slices that hold each point of `region` once, and a few other points.
    #[inline(always)]
    pub(super) fn scan<'a>(&'a self, region: &Region<P>, mut visit: impl FnMut(&'a [Placed<P>])) {
        let [x, y, z] = region.0;
        let y_bands = bands_in(&self.cuts[0], y);
        let z_bands = if P::AXES == 2 { Bands::all(1) } else { bands_in(&self.cuts[1], z) };
        // Each slice is visited only once the next has been located, so that the two wait for memory together.
        let mut located: &[Placed<P>] = &[];
        for z_band in z_bands {
            for y_band in y_bands.clone() {
                let strip = self.strip(y_band, z_band);
                let mut start = strip.rough_start(x.low);
                let end = strip.rough_end(x.high);
                if x.runs_over_edge() {
                    visit(&strip.points()[start.max(end)..]);
                    start = 0;
                }
                visit(std::mem::replace(&mut located, &strip.points()[start..end]));
            }
        }
        visit(located);
    }

    /// Calls `visit` on the points outwards from `centre`, and leaves out only those whose squared distance is over
    /// `limit`. `visit` may lower the limit.
    #[inline(always)]
    pub(super) fn search_outwards(
        &self,
        geometry: &Geometry<P>,
        centre: P,
        limit: &mut S,
        mut visit: impl FnMut(&Placed<P>, &mut S),
    ) {
        let wraps = geometry.is_wrapped();
        let [y_cuts, z_cuts] = &self.cuts;
        let x = centre.coordinate(0);
        let own_y = band_of(y_cuts, centre.coordinate(1));
        let own_z = band_of(z_cuts, centre.coordinate(2));
        let band_gap = |axis: usize, band: usize, own: usize| {
            if band == own { S::ZERO } else { self.band_gap_squared(geometry, axis, band, centre.coordinate(axis)) }
        };
        go_outwards(z_cuts.len() + 1, own_z, wraps, |z_band| {
            let z_gap = band_gap(2, z_band, own_z);
            if z_gap > *limit {
                return false;
            }
            go_outwards(y_cuts.len() + 1, own_y, wraps, |y_band| {
                let strip_gap = z_gap + band_gap(1, y_band, own_y);
                if strip_gap > *limit {
                    return false;
                }
                let strip = self.strip(y_band, z_band);
                go_outwards(strip.points().len(), strip.first_from(x), wraps, |place| {
                    let placed = &strip.points()[place];
                    if strip_gap + geometry.gap_squared(0, x, placed.x()) > *limit {
                        return false;
                    }
                    visit(placed, limit);
                    true
                });
                true
            });
            true
        });
    }

    /// No more than the squared offset from `coordinate`, which is outside `band`, to any point in it.
    #[inline]
    fn band_gap_squared(&self, geometry: &Geometry<P>, axis: usize, band: usize, coordinate: S) -> S {
        let cuts = &self.cuts[axis - 1];
        let low = if band == 0 { geometry.min.coordinate(axis) } else { cuts[band - 1] };
        let high = if band == cuts.len() { geometry.max.coordinate(axis) } else { cuts[band] };
        if !geometry.is_wrapped() {
            let is_above = band > 0 && coordinate < low;
            return geometry.gap_squared(axis, coordinate, if is_above { low } else { high });
        }
        let to_low = geometry.gap_squared(axis, coordinate, low);
        let to_high = geometry.gap_squared(axis, coordinate, high);
        if to_low < to_high { to_low } else { to_high }
    }
}

/// How far apart `count` points are that fill `extents`. An axis that is thinner than that does not count.
fn spacing(mut extents: [f64; 3], count: usize) -> f64 {
    extents.sort_unstable_by(|a, b| b.total_cmp(a));
    for axes in [3, 2] {
        let volume: f64 = extents[..axes].iter().product();
        let spacing = (volume / count as f64).powf(1.0 / axes as f64);
        if extents[axes - 1] > spacing {
            return spacing;
        }
    }
    extents[0] / count as f64
}

/// Consecutive bands of the `len` on an axis, which go on from the first after the last.
#[derive(Clone)]
struct Bands {
    numbers: Range<usize>,
    len: usize,
}

impl Bands {
    #[inline(always)]
    fn all(len: usize) -> Self {
        Self { numbers: 0..len, len }
    }
}

impl Iterator for Bands {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        self.numbers.next().map(|number| if number < self.len { number } else { number - self.len })
    }
}

/// The bands that `interval` touches, each once.
#[inline(always)]
fn bands_in<S: Coordinate>(cuts: &[S], interval: Interval<S>) -> Bands {
    let len = cuts.len() + 1;
    let first = band_of(cuts, interval.low);
    let last = band_of(cuts, interval.high);
    let end = if interval.runs_over_edge() { (last + 1).min(first) + len } else { last + 1 };
    Bands { numbers: first..end, len }
}

/// Calls `visit` on the numbers below `len`, each at most once: upwards from `start` and downwards from the one before,
/// in turn. A direction ends when `visit` returns false, or at the last number unless the numbers wrap.
#[inline(always)]
fn go_outwards(len: usize, start: usize, wraps: bool, mut visit: impl FnMut(usize) -> bool) {
    let mut up = start;
    let mut down = start;
    let mut goes_up = true;
    let mut goes_down = true;
    let mut is_turn_of_up = true;
    for _ in 0..len {
        goes_up &= wraps || up < len;
        goes_down &= wraps || down > 0;
        let is_up = goes_up && (is_turn_of_up || !goes_down);
        let number = if is_up {
            up = if up == len { 1 } else { up + 1 };
            up - 1
        } else if goes_down {
            down = if down == 0 { len - 1 } else { down - 1 };
            down
        } else {
            return;
        };
        if !visit(number) {
            goes_up &= !is_up;
            goes_down &= is_up;
        }
        is_turn_of_up = !is_up;
    }
}
