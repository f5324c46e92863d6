//! Draws from the common distributions, with the same bits on every platform.
//!
//! The standard library's `ln` and `exp` round differently from one system to the next, and `rand_distr` may change
//! its methods between versions. So these use only arithmetic and `libm`, and their results are part of the promise
//! that released streams stay: no constant and no order of operations here may change.

use super::Rng;
use libm::{exp, floor, log, log1p, sqrt};
use std::f64::consts::TAU;

/// The largest mean or number of trials. Up to here, an `f64` tells neighbouring counts apart with room to spare.
const MAX_COUNT: u64 = 1_000_000_000_000_000;
/// Below this mean, counting up from zero is quick. From here on, rejection is valid.
const REJECTION_MEAN: f64 = 10.0;

impl Rng {
    /// A number from the normal distribution with this mean and standard deviation.
    ///
    /// Like every draw of an `Rng`, it has the same bits on every platform.
    ///
    /// ```
    /// # use heddle_ecs::Rng;
    /// let mut rng = Rng::from_seed(7);
    /// let height = rng.normal(170.0, 10.0);
    /// let days_until_recovery = rng.exponential(1.0 / 14.0);
    /// let contacts = rng.poisson(12.5);
    /// let infected = rng.binomial(contacts, 0.03);
    /// let route = ["walk", "bus", "car"][rng.weighted(&[5, 3, 2])];
    /// # assert!(height > 100.0 && days_until_recovery > 0.0 && infected <= contacts && !route.is_empty());
    /// ```
    ///
    /// # Panics
    /// If either is not finite, or the deviation is negative.
    #[track_caller]
    pub fn normal(&mut self, mean: f64, std_dev: f64) -> f64 {
        assert!(mean.is_finite(), "cannot draw a normal number with the mean {mean}: it must be finite");
        assert!(
            std_dev.is_finite() && std_dev >= 0.0,
            "cannot draw a normal number with the standard deviation {std_dev}: it must be finite and not negative"
        );
        // This is Marsaglia's polar method. It yields a second number, but keeping that would be more state to save.
        loop {
            let x = 2.0 * self.open_unit() - 1.0;
            let y = 2.0 * self.open_unit() - 1.0;
            let square = x * x + y * y;
            if square < 1.0 {
                return mean + std_dev * (x * sqrt(-2.0 * log(square) / square));
            }
        }
    }

    /// The time until the next event, if events come at random, `rate` in a unit of time. Its mean is `1 / rate`.
    ///
    /// # Panics
    /// If `rate` is not positive and finite.
    #[track_caller]
    pub fn exponential(&mut self, rate: f64) -> f64 {
        assert!(
            rate.is_finite() && rate > 0.0,
            "cannot draw an exponential number with the rate {rate}: it must be positive and finite"
        );
        -log(self.open_unit()) / rate
    }

    /// How many events happen, if they come at random and `mean` of them are expected. A large mean is no slower.
    ///
    /// # Panics
    /// If `mean` is not from 0 to 10¹⁵.
    #[track_caller]
    pub fn poisson(&mut self, mean: f64) -> u64 {
        assert!(
            (0.0..=MAX_COUNT as f64).contains(&mean),
            "cannot draw a Poisson number with the mean {mean:?}: it must be from 0 to {MAX_COUNT:e}"
        );
        if mean < REJECTION_MEAN {
            return self.count_up(exp(-mean), |count| mean / count);
        }
        let b = 0.931 + 2.53 * sqrt(mean);
        let hat = Hat {
            a: -0.059 + 0.02483 * b,
            b,
            centre: mean + 0.43,
            scale: 1.1239 + 1.1328 / (b - 3.4),
            sure_below: 0.9277 - 3.6224 / (b - 2.0),
        };
        self.reject_under(&hat, f64::INFINITY, |count| log_poisson(count, mean))
    }

    /// How many of `trials` trials succeed, if each does with `probability`. Many trials are no slower.
    ///
    /// # Panics
    /// If `probability` is not from 0 to 1, or there are more than 10¹⁵ trials.
    #[track_caller]
    pub fn binomial(&mut self, trials: u64, probability: f64) -> u64 {
        assert!(
            (0.0..=1.0).contains(&probability),
            "cannot draw a binomial number with the probability {probability}: it must be from 0 to 1"
        );
        assert!(trials <= MAX_COUNT, "cannot draw a binomial number of {trials} trials: the most is {MAX_COUNT:e}");
        if probability > 0.5 {
            // Both methods want the rarer outcome.
            return trials - self.binomial(trials, 1.0 - probability);
        }
        let n = trials as f64;
        let mean = n * probability;
        if mean < REJECTION_MEAN {
            let odds = probability / (1.0 - probability);
            return self.count_up(exp(n * log1p(-probability)), |count| odds * (n + 1.0 - count) / count);
        }
        let std_dev = sqrt(mean * (1.0 - probability));
        let b = 1.15 + 2.53 * std_dev;
        let hat = Hat {
            a: -0.0873 + 0.0248 * b + 0.01 * probability,
            b,
            centre: mean + 0.5,
            scale: (2.83 + 5.1 / b) * std_dev,
            sure_below: 0.92 - 4.2 / b,
        };
        // A binomial probability is proportional to that of two Poisson counts, the successes and the failures.
        let log_weight = |count| log_poisson(count, mean) + log_poisson(n - count, n - mean);
        let mode = floor((n + 1.0) * probability);
        self.reject_under(&hat, n, |count| log_weight(count) - log_weight(mode))
    }

    /// An index into `weights`, each as likely as its share of their sum. It takes time linear in their number.
    ///
    /// # Panics
    /// If a weight is negative or not finite, or their sum is zero or not finite.
    #[track_caller]
    pub fn weighted<W: Copy + Into<f64>>(&mut self, weights: &[W]) -> usize {
        let mut total = 0.0;
        for (index, &weight) in weights.iter().enumerate() {
            let weight: f64 = weight.into();
            assert!(
                weight.is_finite() && weight >= 0.0,
                "cannot draw a weighted index: weight {index} is {weight}, but each must be finite and not negative"
            );
            total += weight;
        }
        assert!(
            total.is_finite() && total > 0.0,
            "cannot draw a weighted index: the {} weights add up to {total}, but the sum must be positive and finite",
            weights.len()
        );
        // The sums are made in the same order as above, so the last of them is `total`, and is above `point`.
        let point: f64 = self.range(0.0..total);
        let mut sum = 0.0;
        for (index, &weight) in weights.iter().enumerate() {
            sum += weight.into();
            if point < sum {
                return index;
            }
        }
        panic!("cannot draw a weighted index: a weight gave two different numbers");
    }

    /// A number between 0 and 1 that is neither of them, nor a half.
    fn open_unit(&mut self) -> f64 {
        ((self.next_u64() >> 12) as f64 + 0.5) / (1u64 << 52) as f64
    }

    /// Adds up the probabilities of 0, 1, 2 and so on, until they pass a uniform number. `ratio` gives the
    /// probability of a count over that of the one before.
    fn count_up(&mut self, probability_of_zero: f64, ratio: impl Fn(f64) -> f64) -> u64 {
        // Rounding can leave the sum of them all just short of the uniform number. Another is drawn then.
        loop {
            let mut left = self.open_unit();
            let mut count = 0;
            let mut probability = probability_of_zero;
            while probability > 0.0 {
                if left <= probability {
                    return count;
                }
                left -= probability;
                count += 1;
                probability *= ratio(count as f64);
            }
        }
    }

    /// Draws points under `hat` until one is also under the distribution, whose height has the logarithm `log_height`.
    fn reject_under(&mut self, hat: &Hat, max_count: f64, log_height: impl Fn(f64) -> f64) -> u64 {
        loop {
            let u = self.open_unit() - 0.5;
            let v = self.open_unit();
            let from_edge = 0.5 - u.abs();
            let count = floor((2.0 * hat.a / from_edge + hat.b) * u + hat.centre);
            if count < 0.0 || count > max_count {
                continue;
            }
            let is_surely_under = from_edge >= 0.07 && v <= hat.sure_below;
            if is_surely_under || log(v * hat.scale / (hat.a / (from_edge * from_edge) + hat.b)) <= log_height(count) {
                return count as u64;
            }
        }
    }
}

/// A curve that lies just above a distribution and is easy to draw from. The method is Hörmann's transformed rejection
/// with squeeze, known as PTRS for Poisson counts and BTRS for binomial ones. The numbers in a hat are his.
struct Hat {
    /// How heavy the tails are.
    a: f64,
    /// How wide the middle is.
    b: f64,
    centre: f64,
    scale: f64,
    /// In the middle, a point below this share of the hat's height is always under the distribution.
    sure_below: f64,
}

/// The logarithm of the probability of `count` events where `mean` are expected.
fn log_poisson(count: f64, mean: f64) -> f64 {
    /// From here on, the series below is right to twelve places.
    const STIRLING_COUNT: f64 = 20.0;
    if count < STIRLING_COUNT {
        let factorial: u64 = (1..=count as u64).product();
        return count * log(mean) - mean - log(factorial as f64);
    }
    // The three terms above are huge for a large mean, and their rounding would swamp what is left of them. With
    // Stirling's series for the factorial, they cancel before anything is rounded.
    let excess = count - mean;
    let square = count * count;
    let series = (1.0 / 12.0 - (1.0 / 360.0 - 1.0 / 1260.0 / square) / square) / count;
    excess - count * log1p(excess / mean) - 0.5 * log(TAU * count) - series
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn poisson_probabilities_agree_with_their_recurrence() {
        for mean in [10.0_f64, 37.5, 400.0] {
            let mut expected = -mean;
            for count in (0..600).map(f64::from) {
                assert!((log_poisson(count, mean) - expected).abs() < 1e-10, "{count} of {mean}");
                expected += (mean / (count + 1.0)).ln();
            }
        }
    }
}
