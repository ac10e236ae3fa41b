//! Finds the lines that every shortest diff keeps.
//!
//! Repeated lines allow many shortest diffs, and a library returns any one of them. A merge that
//! trusts it can put an edit in the wrong place, so this follows the two outermost through the
//! table of Myers' algorithm. All others lie between them, and keep what those two both keep.

use super::Line;

/// Comparisons that a diff of the whole may take, on top of a few passes over the file. That allows
/// for some 1,400 added or removed lines, not counting those that occur on one side only.
const STEPS_FOR_THE_WHOLE: usize = 1_000_000;

/// The same for all the pieces of a file that has more. A piece that they do not suffice for keeps no line.
const STEPS_FOR_THE_PIECES: usize = 10_000_000;

/// A line's position in its text. Large files have millions, so they are kept small.
type Position = u32;

const NOWHERE: Position = Position::MAX;
const IN_MANY_PLACES: Position = Position::MAX - 1;

/// Their positions in `old` and in `new`, in order.
pub fn kept_lines(old: &[Line], new: &[Line]) -> impl Iterator<Item = (usize, usize)> + use<> {
    let [in_old, in_new] = [old, new].map(|lines| {
        let mut places = vec![NOWHERE; lines.iter().max().map_or(0, |&last| last as usize + 1)];
        for (at, &line) in (0..).zip(lines) {
            let place = &mut places[line as usize];
            *place = if *place == NOWHERE { at } else { IN_MANY_PLACES };
        }
        move |line: Line| places.get(line as usize).copied().unwrap_or(NOWHERE)
    });
    let ((old_at, old), (new_at, new)) = (shared(old, &in_new), shared(new, &in_old));
    let passes = 4 * (old.len() + new.len());
    let kept = agreed(&old, &new, &mut (STEPS_FOR_THE_WHOLE + passes)).unwrap_or_else(|| {
        let single = |(x, &line): (usize, &Line)| match (in_old(line), in_new(line)) {
            (..IN_MANY_PLACES, y @ ..IN_MANY_PLACES) => Some((x, new_at.binary_search(&y).ok()?)),
            _ => None,
        };
        let singles = Vec::from_iter(old.iter().enumerate().filter_map(single));
        in_pieces(&old, &new, &uncrossed(&singles), STEPS_FOR_THE_PIECES + passes)
    });
    let kept = kept.into_iter().enumerate().filter(|(_, y)| *y != NOWHERE);
    kept.map(move |(x, y)| (old_at[x] as usize, new_at[y as usize] as usize))
}

/// The lines that the other text has too, and their positions.
fn shared(lines: &[Line], in_other: impl Fn(Line) -> Position) -> (Vec<Position>, Vec<Line>) {
    (0..).zip(lines.iter().copied()).filter(|(_, line)| in_other(*line) != NOWHERE).unzip()
}

/// For each old line, the new one that it becomes, or [`NOWHERE`].
type Partners = Vec<Position>;

/// The pairs that have changed places with no other. Those that have could be read in two ways.
fn uncrossed(pairs: &[(usize, usize)]) -> Vec<(usize, usize)> {
    let mut lowest_after = vec![usize::MAX; pairs.len() + 1];
    for (at, (_, y)) in pairs.iter().enumerate().rev() {
        lowest_after[at] = lowest_after[at + 1].min(*y);
    }
    let (mut found, mut highest) = (Vec::new(), 0);
    for (at, &(x, y)) in pairs.iter().enumerate() {
        highest = highest.max(y);
        found.extend((highest == y && lowest_after[at] == y).then_some((x, y)));
    }
    found
}

/// Keeps the `anchors`, and compares what lies between them.
fn in_pieces(
    old: &[Line],
    new: &[Line],
    anchors: &[(usize, usize)],
    mut steps_left: usize,
) -> Partners {
    let (mut kept, mut from) = (Vec::with_capacity(old.len() + 1), (0, 0));
    for &(x, y) in anchors.iter().chain([&(old.len(), new.len())]) {
        // One piece must leave steps for the others.
        let mut steps = steps_left / 2;
        steps_left -= steps;
        let own = agreed(&old[from.0..x], &new[from.1..y], &mut steps).unwrap_or_default();
        steps_left += steps;
        kept.extend(own.into_iter().map(|y| y.saturating_add(from.1 as Position)));
        kept.resize(x, NOWHERE);
        kept.push(y as Position);
        from = (x + 1, y + 1);
    }
    kept.pop();
    kept
}

/// `None` if it would take too long.
fn agreed(old: &[Line], new: &[Line], steps_left: &mut usize) -> Option<Partners> {
    let search = Search::run(old, new, steps_left)?;
    let [one, other] = [[(1, 0), (0, 1)], [(0, 1), (1, 0)]].map(|steps| search.trace_back(steps));
    Some(
        one.into_iter()
            .zip(other)
            .map(|(one, other)| if one == other { one } else { NOWHERE })
            .collect(),
    )
}

struct Search<'a> {
    old: &'a [Line],
    new: &'a [Line],
    /// By number of edits, then by how many of them are deletions: how far into `old` they get.
    furthest: Vec<Vec<usize>>,
}

impl<'a> Search<'a> {
    fn run(old: &'a [Line], new: &'a [Line], steps_left: &mut usize) -> Option<Self> {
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
                *steps_left = steps_left.checked_sub(1 + equal)?;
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

    /// Those on the shortest way that takes the `eager`
    /// edit whenever it can and the `reluctant` one only when it must.
    fn trace_back(&self, [eager, reluctant]: [(usize, usize); 2]) -> Partners {
        let mut partners = vec![NOWHERE; self.old.len()];
        let (mut x, mut y, mut edits) = (self.old.len(), self.new.len(), self.furthest.len() - 1);
        while x > 0 && y > 0 {
            let (left, up) = if edits > 0 && self.reaches(x - eager.0, y - eager.1, edits - 1) {
                eager
            } else if self.old[x - 1] == self.new[y - 1] {
                (x, y) = (x - 1, y - 1);
                partners[x] = y as Position;
                continue;
            } else {
                reluctant
            };
            (x, y, edits) = (x - left, y - up, edits - 1);
        }
        partners
    }
}
