//! Finds the lines that every shortest diff keeps.
//!
//! Repeated lines allow many shortest diffs, and a library returns any one of them. A merge that
//! trusts it can put an edit in the wrong place, so this follows the two outermost through the
//! table of Myers' algorithm. All others lie between them, and keep what those two both keep.

use std::collections::HashSet;

use super::Line;

/// Comparisons that one diff may take, on top of a few passes over the file. That allows for some
/// 4,000 added or removed lines, not counting those that occur on one side only.
const MAX_STEPS: usize = 10_000_000;

/// Their positions in `old` and in `new`, in order. `None` if it would take too long.
pub fn kept_lines(old: &[Line], new: &[Line]) -> Option<Vec<(usize, usize)>> {
    let shared = |lines: &[Line], other: &[Line]| -> (Vec<usize>, Vec<Line>) {
        let other: HashSet<_> = other.iter().collect();
        lines.iter().enumerate().filter(|(_, line)| other.contains(line)).unzip()
    };
    let ((old_at, old), (new_at, new)) = (shared(old, new), shared(new, old));
    let search = Search::run(&old, &new)?;
    let [one, other] = [[(1, 0), (0, 1)], [(0, 1), (1, 0)]].map(|steps| search.trace_back(steps));
    let agreed = one.into_iter().zip(other).enumerate().filter(|(_, (one, other))| one == other);
    Some(agreed.filter_map(|(x, (y, _))| Some((old_at[x], new_at[y?]))).collect())
}

struct Search<'a> {
    old: &'a [Line],
    new: &'a [Line],
    /// By number of edits, then by how many of them are deletions: how far into `old` they get.
    furthest: Vec<Vec<usize>>,
}

impl<'a> Search<'a> {
    fn run(old: &'a [Line], new: &'a [Line]) -> Option<Self> {
        let mut steps_left = MAX_STEPS + 4 * (old.len() + new.len());
        let mut search = Self { old, new, furthest: Vec::new() };
        loop {
            let edits = search.furthest.len();
            let previous = search.furthest.last().map_or(&[][..], Vec::as_slice);
            let mut row = Vec::with_capacity(edits + 1);
            for deletions in 0..=edits {
                let by_deleting = deletions.checked_sub(1).map_or(0, |fewer| previous[fewer] + 1);
                let x = previous.get(deletions).map_or(by_deleting, |&x| x.max(by_deleting));
                let y = x + edits - 2 * deletions;
                let pairs = old.iter().skip(x).zip(new.iter().skip(y));
                let equal = pairs.take_while(|(old, new)| old == new).count();
                steps_left = steps_left.checked_sub(1 + equal)?;
                row.push(x + equal);
            }
            search.furthest.push(row);
            if search.reaches(old.len(), new.len(), edits) {
                return Some(search);
            }
        }
    }

    /// Whether `edits` edits can turn the first `x` old lines into the first `y` new ones.
    fn reaches(&self, x: usize, y: usize, edits: usize) -> bool {
        let twice_deletions = (edits + x).checked_sub(y).filter(|twice| twice % 2 == 0);
        let furthest = twice_deletions.and_then(|twice| self.furthest[edits].get(twice / 2));
        furthest.is_some_and(|&furthest| furthest >= x)
    }

    /// For each old line, the new one that it becomes on the shortest way that takes the `eager`
    /// edit whenever it can and the `reluctant` one only when it must.
    fn trace_back(&self, [eager, reluctant]: [(usize, usize); 2]) -> Vec<Option<usize>> {
        let mut partners = vec![None; self.old.len()];
        let (mut x, mut y, mut edits) = (self.old.len(), self.new.len(), self.furthest.len() - 1);
        while x > 0 && y > 0 {
            let (left, up) = if edits > 0 && self.reaches(x - eager.0, y - eager.1, edits - 1) {
                eager
            } else if self.old[x - 1] == self.new[y - 1] {
                (x, y) = (x - 1, y - 1);
                partners[x] = Some(y);
                continue;
            } else {
                reluctant
            };
            (x, y, edits) = (x - left, y - up, edits - 1);
        }
        partners
    }
}
