use super::*;

/// Versions of a file of random lines, each with one line replaced.
fn versions(seed: u64, lines: usize, count: usize) -> Vec<Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let line = |random: &mut fastrand::Rng| format!("{:032x}\n", random.u128(..));
    let mut text: Vec<_> = (0..lines).map(|_| line(&mut random)).collect();
    let next = |_| {
        text[random.usize(..lines)] = line(&mut random);
        text.concat().into_bytes()
    };
    (0..count).map(next).collect()
}

fn packed(versions: &[Vec<u8>]) -> (Store, Vec<ObjectId>) {
    let store = Store::empty().unwrap();
    let ids: Vec<_> = versions.iter().map(|version| store.put(version).unwrap()).collect();
    ids.windows(2).for_each(|pair| store.pack(pair[0], pair[1]).unwrap());
    (store, ids)
}

fn deltas_to_read(store: &Store, id: ObjectId) -> usize {
    store.chain_of(id).unwrap().len() - 1
}

#[test]
fn older_versions_become_small_deltas_in_bounded_chains() {
    let versions = versions(1, 3000, 2 * FULL_CHAIN + 10);
    let (store, ids) = packed(&versions);

    for (id, version) in ids.iter().zip(&versions) {
        assert_eq!(store.get(*id).unwrap(), *version);
    }
    assert_eq!(ids.iter().map(|id| deltas_to_read(&store, *id)).max(), Some(FULL_CHAIN));
    assert_eq!(deltas_to_read(&store, ids[ids.len() - 1]), 0);
    assert_eq!(store.object_sizes().unwrap().values().filter(|&&bytes| bytes > 150).count(), 3);

    let ends: Vec<_> = ids.iter().filter(|id| store.ends_full_chain(**id).unwrap()).collect();
    assert_eq!(ends, [&ids[FULL_CHAIN], &ids[2 * FULL_CHAIN + 1]]);
    store.pack(*ends[0], *ends[1]).unwrap();
    assert_eq!(deltas_to_read(&store, ids[0]), FULL_CHAIN + 1);
    assert_eq!(store.get(ids[0]).unwrap(), versions[0]);
}

#[test]
fn a_large_file_is_matched_from_end_to_end() {
    let versions = versions(2, 300_000, 2);
    let (store, ids) = packed(&versions);

    assert!(store.object_sizes().unwrap()[&ids[0]] < 10_000);
    assert_eq!(store.get(ids[0]).unwrap(), versions[0]);
}

#[test]
fn unlike_content_stays_whole() {
    let (store, ids) = packed(&[versions(3, 100, 1), versions(4, 100, 1)].concat());

    assert_eq!(deltas_to_read(&store, ids[0]), 0);
}

#[test]
fn content_that_comes_back_is_whole_again() {
    let versions = versions(5, 100, 2);
    let (store, ids) = packed(&versions);
    assert_eq!(deltas_to_read(&store, ids[0]), 1);

    store.put(&versions[0]).unwrap();

    assert_eq!(deltas_to_read(&store, ids[0]), 0);
}

#[test]
fn any_order_of_packing_storing_and_removing_keeps_the_rest_readable() {
    let versions = versions(6, 200, 80);
    for seed in 0..10 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (store, ids) = packed(&versions);
        let mut removed = HashSet::new();
        for _ in 0..200 {
            let (one, other) = (random.usize(..ids.len()), random.usize(..ids.len()));
            match random.u8(..10) {
                0 => {
                    let pair = HashSet::from([ids[one], ids[(one + other % 3) % ids.len()]]);
                    store.remove_objects(&pair).unwrap();
                    removed.extend(pair);
                }
                1..4 => drop(removed.remove(&store.put(&versions[one]).unwrap())),
                _ => store.pack(ids[one], ids[other]).unwrap(),
            }
        }
        for (id, version) in ids.iter().zip(&versions) {
            assert_eq!(store.get(*id).ok().as_ref(), (!removed.contains(id)).then_some(version));
            assert!(deltas_to_read(&store, *id) <= MAX_CHAIN);
        }
        assert_eq!(store.object_sizes().unwrap().len(), ids.len() - removed.len());
    }
}

#[test]
fn a_damaged_base_is_reported_and_does_not_stop_packing_or_removal() {
    let versions = versions(7, 100, 3);
    let (store, ids) = packed(&versions[..2]);
    // The header of a frame that claims an exabyte.
    let damage = b"\x28\xb5\x2f\xfd\xe0\0\0\0\0\0\0\0\x10".repeat(30);
    store.execute("UPDATE objects SET data = ? WHERE id = ?", params![damage, ids[1]]).unwrap();

    store.pack(ids[1], store.put(&versions[2]).unwrap()).unwrap();
    assert!(store.get(ids[0]).unwrap_err().message.contains("damaged"));

    store.remove_objects(&HashSet::from([ids[1]])).unwrap();
    assert!(store.get(ids[0]).unwrap_err().message.contains("damaged"));
    assert_eq!(store.get(store.put(&versions[0]).unwrap()).unwrap(), versions[0]);
}

#[test]
fn a_circular_chain_is_damage() {
    let (store, ids) = packed(&versions(8, 100, 2));
    store.execute("UPDATE objects SET base = ? WHERE id = ?", [ids[0], ids[1]]).unwrap();

    assert!(store.get(ids[0]).unwrap_err().message.contains("damaged"));
}

impl Store {
    fn pack(&self, older: ObjectId, newer: ObjectId) -> Result<()> {
        self.make_delta(older, newer)?.map_or(Ok(()), |delta| self.put_delta(delta))
    }

    fn remove_objects(&self, ids: &HashSet<ObjectId>) -> Result<()> {
        self.in_order_of_removal(ids)?.into_iter().try_for_each(|id| self.remove_object(id))
    }
}

#[test]
fn content_that_is_put_again_during_a_clean_up_is_spared() {
    let store = Store::empty().unwrap();
    let [needed, unused] = [b"needed", b"unused"].map(|content| store.put(content).unwrap());
    assert!(!store.remove_unless_spared(unused).unwrap());

    store.begin_sparing();
    store.put(b"needed").unwrap();

    assert_eq!([needed, unused].map(|id| store.remove_unless_spared(id).unwrap()), [false, true]);
    assert_eq!([needed, unused].map(|id| store.has(id).unwrap()), [true, false]);
}
