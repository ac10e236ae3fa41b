//! The order in which a bisect tries its points.
//!
//! It goes back from the end in growing strides, so that it finds a recent pass first. The start may
//! fail for another reason, such as a test that is not written yet.

use std::collections::BTreeMap;

/// With no pass after this many, it gives up.
const MAX_BLIND_TRIES: usize = 32;

#[derive(Debug, PartialEq)]
pub enum Next {
    Try(usize),
    /// This point fails, and the one before it passes.
    Found(usize),
    PassesAtTheEnd,
    NeverPasses {
        tried: usize,
    },
}

/// `verdicts` say whether the command has passed at each try so far.
pub fn next(points: usize, verdicts: &[bool]) -> Next {
    let mut known = BTreeMap::new();
    for &passed in verdicts {
        if let Next::Try(point) = after(points - 1, &known) {
            known.insert(point, passed);
        }
    }
    after(points - 1, &known)
}

/// How many tries may follow, at most.
pub fn most_to_come(points: usize, verdicts: &[bool]) -> u32 {
    let blind = if verdicts.contains(&true) { 0 } else { points.min(MAX_BLIND_TRIES) };
    let most = blind.saturating_sub(verdicts.len()) + points.next_power_of_two().ilog2() as usize;
    most.min(points.saturating_sub(verdicts.len() + 1)) as u32
}

fn after(end: usize, known: &BTreeMap<usize, bool>) -> Next {
    let Some((&oldest, _)) = known.first_key_value() else { return Next::Try(end) };
    if let Some((&good, _)) = known.iter().rfind(|(_, passed)| **passed) {
        return match known.range(good + 1..).next() {
            None => Next::PassesAtTheEnd,
            Some((&bad, _)) if bad == good + 1 => Next::Found(bad),
            Some((&bad, _)) => Next::Try(good.midpoint(bad)),
        };
    }
    if oldest > 0 {
        return Next::Try(oldest.saturating_sub((end - oldest).max(1)));
    }
    let gaps = known.keys().zip(known.keys().skip(1));
    match gaps.max_by_key(|(from, to)| *to - *from) {
        Some((from, to)) if to - from > 1 && known.len() < MAX_BLIND_TRIES => {
            Next::Try(from.midpoint(*to))
        }
        _ => Next::NeverPasses { tried: known.len() },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The result, and how many tries it took.
    fn search(points: usize, passes: impl Fn(usize) -> bool) -> (Next, usize) {
        let (mut verdicts, mut bounds) = (Vec::new(), Vec::new());
        while let Next::Try(point) = next(points, &verdicts) {
            bounds.push(verdicts.len() + 1 + most_to_come(points, &verdicts) as usize);
            verdicts.push(passes(point));
        }
        assert!(bounds.iter().all(|most| verdicts.len() <= *most));
        (next(points, &verdicts), verdicts.len())
    }

    #[test]
    fn any_stretch_that_passes_is_found_by_its_end() {
        for points in 2..=MAX_BLIND_TRIES {
            for (first, bad) in (0..points).flat_map(|bad| (0..bad).map(move |it| (it, bad))) {
                assert_eq!(search(points, |it| (first..bad).contains(&it)).0, Next::Found(bad));
            }
        }
    }

    #[test]
    fn a_long_session_takes_few_tries() {
        assert_eq!(search(1000, |point| point < 3), (Next::Found(3), 21));
        assert_eq!(search(1000, |point| point < 999), (Next::Found(999), 2));
        assert_eq!(search(1000, |_| true), (Next::PassesAtTheEnd, 1));
        assert_eq!(search(1000, |_| false).0, Next::NeverPasses { tried: MAX_BLIND_TRIES });
    }
}
