//! The search for channels that can wait for each other in a circle, and so deadlock.

use std::collections::BTreeSet;

/// A cycle among channels that each want some others, by a search in depth.
pub(crate) fn cycle(wants: &[BTreeSet<usize>]) -> Vec<usize> {
    let (mut is_seen, mut is_open) = (vec![false; wants.len()], vec![false; wants.len()]);
    let (mut roots, mut path) = (0..wants.len(), Vec::<(usize, std::collections::btree_set::Iter<usize>)>::new());
    loop {
        let next = path.last_mut().map_or_else(|| roots.next(), |(_, wanted)| wanted.next().copied());
        match next {
            Some(next) if is_open[next] => {
                return path.iter().map(|(it, _)| *it).skip_while(|&it| it != next).collect();
            }
            Some(next) if is_seen[next] => {}
            Some(next) => {
                (is_seen[next], is_open[next]) = (true, true);
                path.push((next, wants[next].iter()));
            }
            None => match path.pop() {
                Some((done, _)) => is_open[done] = false,
                None => return Vec::new(),
            },
        }
    }
}
