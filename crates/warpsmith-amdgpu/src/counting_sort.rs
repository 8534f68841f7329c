//! A stable sort for keys that are not much greater than the number of items, such as points in the code.

pub(crate) fn sorted_by<T: Copy>(items: &[T], key: impl Fn(T) -> u32) -> Vec<T> {
    let greatest = items.iter().map(|&item| key(item)).max().unwrap_or(0);
    let mut places = vec![0u32; greatest as usize + 1];
    items.iter().for_each(|&item| places[key(item) as usize] += 1);
    places.iter_mut().fold(0, |start, place| start + std::mem::replace(place, start));
    let mut sorted = items.to_vec();
    for &item in items {
        let place = &mut places[key(item) as usize];
        sorted[*place as usize] = item;
        *place += 1;
    }
    sorted
}
