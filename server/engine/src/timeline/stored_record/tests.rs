use serde_json::json;

use super::*;
use crate::timeline::Call;

/// Stores them as one thread's, in one job or each in its own.
fn stored(records: &[Record], jobs: usize) -> Store {
    let store = Store::empty().unwrap();
    store.check_references(false).unwrap();
    let mut id = 0;
    for job in records.chunks(records.len() / jobs) {
        let mut patterns = Patterns::default();
        for prepared in PreparedRecord::all(job.into()).unwrap() {
            id += 1;
            let data = prepared.put(&store, ThreadId(1), id, &mut patterns).unwrap();
            store
                .execute("INSERT INTO records (id, thread, data) VALUES (?, 1, ?)", (id, data))
                .unwrap();
        }
    }
    store
}

fn raw(store: &Store, id: i64) -> String {
    String::from_utf8(StoredRecord::get(store, id).unwrap().raw(store).unwrap()).unwrap()
}

fn bytes(store: &Store, id: i64) -> usize {
    store.value("SELECT length(data) FROM records WHERE id = ?", [id]).unwrap()
}

fn record(raw: impl ToString, entry: Entry) -> Record {
    Record { raw: raw.to_string().into(), entries: vec![entry], ..Record::default() }
}

fn noise(seed: u64, lines: usize) -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..lines).map(|_| format!("\t\"{:x}\" \\ é", random.u128(..))).collect()
}

#[test]
fn a_long_text_is_stored_once_however_it_is_spelt() {
    let lines = noise(1, 100);
    let listing = (1..).zip(&lines).map(|(number, line)| format!("{number:6}→{line}\n"));
    let (text, listing) = (lines.join("\n"), String::from_iter(listing) + "\nA remark");
    let (call, result) =
        (Call::typed("id", &text), |it: &str| Entry::typed_result("id", it.into(), false));
    let records = [
        record(json!({"text": text}), Entry::Reply(text.clone())),
        record(json!({"content": text, "stdout": text.clone() + "\n"}), result(&text)),
        record(json!({"content": listing, "file": text.clone() + "\n"}), result(&listing)),
        record(json!({"input": call.input}), Entry::Call(call.clone())),
        record(json!({"arguments": call.input.to_string()}), Entry::Call(call)),
    ];
    let store = stored(&records, 1);
    for (id, record) in (1..).zip(&records) {
        assert_eq!(raw(&store, id).as_bytes(), record.raw);
        assert!(bytes(&store, id) < 120, "{id}");
    }
    assert_eq!(StoredRecord::all_texts(&store, &[]).unwrap().len(), records.len());
}

#[test]
fn a_text_that_is_spelt_otherwise_stays_in_its_record() {
    let text = noise(2, 10).join("\n");
    let spelt = json!({"text": text}).to_string().replace("é\"", "\\u00e9\"");
    let store = stored(&[record(&spelt, Entry::Reply(text))], 1);
    assert_eq!(raw(&store, 1), spelt);
    assert!(store.object_sizes().unwrap().is_empty());
}

/// Stored records are filled in by this spelling, so a library must not change it.
#[test]
fn quoting_is_as_it_was() {
    let text = "\0\u{8}\t\n\u{b}\u{c}\r\u{1f}\"\\/<\u{7f}é\u{2028}🚀".repeat(10);
    let spelt = "\\u0000\\b\\t\\n\\u000b\\f\\r\\u001f\\\"\\\\/<\u{7f}é\u{2028}🚀".repeat(10);
    let store = stored(&[record(format!("[\"{spelt}\"]"), Entry::Reply(text))], 1);
    assert_eq!(StoredRecord::get(&store, 1).unwrap().rest, b"[\"]");
}

#[test]
fn short_records_share_a_pattern_and_outlast_it() {
    let with = |number| json!({"same": noise(3, 8), "number": number});
    let records = Vec::from_iter((1..=600).map(|it| record(with(it), Entry::Reply("Yes".into()))));
    for jobs in [1, records.len()] {
        let store = stored(&records, jobs);
        assert_eq!((1..=600).filter(|&id| bytes(&store, id) > 50).count(), 2);

        StoredRecord::get(&store, 1).unwrap().replace(&store, b"{}").unwrap();

        assert_eq!(raw(&store, 1), "{}");
        (2..=600).for_each(|id| assert_eq!(raw(&store, id), with(id).to_string()));
    }
}
