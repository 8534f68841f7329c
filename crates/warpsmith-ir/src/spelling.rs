//! Finds the name that a user may have meant.

use std::cmp::Reverse;

/// Comparing two names takes quadratic time, and nobody types one that is longer than this.
const LONGEST: usize = 200;
/// A shorter name is a part of too many others.
const SHORTEST_PART: usize = 3;

/// ``; did you mean `name`?``, to end a message about `given`. `None` if no name is close.
pub fn did_you_mean<S: AsRef<str>>(given: &str, names: impl IntoIterator<Item = S>) -> Option<String> {
    let given = Some(essence(given)).filter(|given| !given.is_empty() && given.len() <= LONGEST)?;
    // Among equals, two characters that changed places are the likeliest slip.
    let sum = |name: &str| name.bytes().map(u64::from).sum::<u64>();
    let rank = |name: S| {
        let known = essence(name.as_ref());
        let most = given.len() / 3;
        let slips = (known.len().abs_diff(given.len()) <= most).then(|| strsim::osa_distance(&given, &known));
        // A mangled name holds the plain one.
        let extra = (given.len() >= SHORTEST_PART && known.contains(&given)).then(|| most + known.len());
        let common = given.bytes().zip(known.bytes()).take_while(|(one, other)| one == other).count();
        Some(((slips.filter(|&slips| slips <= most).or(extra)?, sum(&known) != sum(&given), Reverse(common)), name))
    };
    let (_, name) = names.into_iter().filter_map(rank).min_by_key(|&(rank, _)| rank)?;
    Some(format!("; did you mean `{}`?", name.as_ref()))
}

/// Without case and punctuation.
fn essence(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

#[test]
fn finds_slips_and_mangled_names() {
    let meant = |given| did_you_mean(given, ["sm_89", "sm_90", "sm_90a", "gfx904", "gfx942", "_Z5saxpyifPfS_"]);
    for (given, name) in [("SM90", "sm_90"), ("sm_99", "sm_90"), ("gfx924", "gfx942"), ("saxpy", "_Z5saxpyifPfS_")] {
        assert_eq!(meant(given), Some(format!("; did you mean `{name}`?")));
    }
    assert_eq!([meant("x86"), meant(""), meant("a")], [None, None, None]);
}
