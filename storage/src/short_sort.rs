//! Sorts lists of types, which are short and mostly in order already.
//!
//! The standard library's sort is compiled anew for each use, and is large. A dozen uses made up a third of this crate's
//! code, and of the time that every user's first build spends on it.

/// Sorts stably, by insertion. It takes quadratic time, so it is not for lists that grow with the number of entities.
pub(crate) fn sort_short<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    for next in 1..items.len() {
        let next_key = key(&items[next]);
        let place = items[..next].partition_point(|item| key(item) <= next_key);
        for index in (place..next).rev() {
            items.swap(index, index + 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::sort_short;

    #[test]
    fn it_agrees_with_the_standard_stable_sort() {
        for len in 0..40 {
            let mut items: Vec<_> = (0..len).map(|index| (index * 7 % 11, index)).collect();
            let mut expected = items.clone();
            expected.sort_by_key(|item| item.0);

            sort_short(&mut items, |item| item.0);

            assert_eq!(items, expected);
        }
    }
}
