use heddle_ecs::prelude::*;
use heddle_ecs::sim::{RecordError, RecordErrorKind, Recorder};
use serde::Serialize;
use std::collections::BTreeMap;
use std::error::Error;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::{fs, thread};

#[derive(Serialize)]
struct Value<T> {
    value: T,
}

/// The CSV that `fill` records.
fn csv_of(fill: impl FnOnce(&mut Recorder)) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table.CSV");
    let mut recorder = Recorder::create(&path).unwrap();
    fill(&mut recorder);
    recorder.finish().unwrap();
    fs::read_to_string(path).unwrap()
}

fn io_kind(error: &RecordError) -> io::ErrorKind {
    assert_eq!(error.kind(), RecordErrorKind::Io);
    error.source().unwrap().downcast_ref::<io::Error>().unwrap().kind()
}

#[test]
fn structs_maps_and_tuples_flatten_into_named_columns() {
    #[derive(Serialize)]
    enum Health {
        Ill,
    }
    #[derive(Serialize)]
    struct Energy(f32);
    #[derive(Serialize)]
    struct Agent {
        id: Entity,
        health: Health,
        energy: Energy,
        place: [i8; 2],
        home: Value<bool>,
        #[serde(skip_serializing_if = "Option::is_none")]
        died: Option<u64>,
    }
    let id = World::new().spawn(());
    let agent = |died| Agent {
        id,
        health: Health::Ill,
        energy: Energy(0.1),
        place: [-1, 2],
        home: Value { value: true },
        died,
    };
    let csv = csv_of(|recorder| {
        recorder.record(&(BTreeMap::from([("step", 1)]), agent(None))).unwrap();
        recorder.record(&(BTreeMap::from([("step", 2)]), agent(Some(u64::MAX)))).unwrap();
    });
    let lines = [
        "step,id,health,energy,place.0,place.1,home.value,died",
        "1,0v1,Ill,0.1,-1,2,true,",
        "2,0v1,Ill,0.1,-1,2,true,18446744073709551615",
    ];
    assert_eq!(Vec::from_iter(csv.lines()), lines);
}

#[test]
fn floats_look_like_floats_and_keep_their_bits() {
    let values = [2.0, -0.0, 0.1 + 0.2, 1e300, 5e-324, f64::NAN, f64::NEG_INFINITY];
    let csv = csv_of(|recorder| values.into_iter().for_each(|value| recorder.record(&Value { value }).unwrap()));
    assert_eq!(csv, "value\n2.0\n-0.0\n0.30000000000000004\n1e300\n5e-324\nNaN\n-inf\n");
}

#[test]
fn text_that_a_spreadsheet_would_run_or_convert_gets_an_apostrophe() {
    let spellings = [
        ("=1+1", "'=1+1"),
        ("+a", "'+a"),
        ("-a", "'-a"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("  =1", "'  =1"),
        ("\ta", "'\ta"),
        ("007", "'007"),
        ("'tis", "''tis"),
        ("=a,\"b\"\n", "\"'=a,\"\"b\"\"\n\""),
        ("a=b é 羊", "a=b é 羊"),
    ];
    for (text, spelling) in spellings {
        let csv = csv_of(|recorder| recorder.record(&BTreeMap::from([(text, text)])).unwrap());
        assert_eq!(csv, format!("{spelling}\n{spelling}\n"));
    }
}

#[test]
fn a_row_that_does_not_fit_is_refused_and_leaves_no_trace() {
    #[track_caller]
    fn refused(recorder: &mut Recorder, row: impl Serialize, cause: &str) {
        let error = recorder.record(&row).unwrap_err();
        assert!(error.kind() == RecordErrorKind::Row && error.to_string().contains(cause), "{error}");
    }
    let (a, b) = (|n: i32| BTreeMap::from([("a", n)]), |n: i32| BTreeMap::from([("b", n)]));
    let csv = csv_of(|recorder| {
        refused(recorder, (1, 2), "a value has no name");
        refused(recorder, (), "no fields");
        refused(recorder, (a(0), a(0)), "two columns named `a`");
        refused(recorder, Value { value: vec![1] }, "its `value` is a list");
        refused(recorder, Value { value: Ok::<_, ()>(1) }, "an enum variant with data");
        recorder.record(&(a(1), b(2))).unwrap();
        refused(recorder, a(0), "lacks the column `b`");
        refused(recorder, (b(0), a(0)), "it has `b` where the first row has `a`");
        refused(recorder, (a(0), b(0), Value { value: 0 }), "`value`, which the first row lacks");
        refused(recorder, (a(0), BTreeMap::from([("b", 0.5)])), "its `b` is `f64`, but earlier rows have `i64`");
        recorder.record(&(a(3), b(4))).unwrap();
    });
    assert_eq!(csv, "a,b\n1,2\n3,4\n");
}

#[test]
fn systems_record_in_serial_order_at_any_thread_count() {
    fn log(value: &'static str) -> impl Fn(ResMut<Recorder>, Time) -> SystemResult {
        move |mut recorder, time| Ok(recorder.record(&(BTreeMap::from([("tick", time.tick())]), Value { value }))?)
    }
    for threads in heddle_tests::THREADS {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("table.csv");
        let (mut world, mut schedule) = (World::new(), heddle_tests::eager_schedule(threads));
        world.set_singleton(Recorder::create(&path).unwrap());
        schedule.add_all((log("a"), log("b").run_if(|time: Time| time.tick().is_multiple_of(2)))).unwrap();
        for _ in 0..3 {
            schedule.tick(&mut world, 1.0).unwrap();
        }
        // Dropping the recorder completes the table too.
        drop(world);
        assert_eq!(fs::read_to_string(path).unwrap(), "tick,value\n0,a\n0,b\n1,a\n2,a\n2,b\n");
    }
}

/// A destination that calls a closure on all that is written.
struct Destination<F>(F);

impl<F: FnMut(&[u8]) -> io::Result<()>> Write for Destination<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (self.0)(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn another_thread_writes_and_the_caller_never_gets_far_ahead_of_it() {
    const ROW_BYTES: usize = 10_000;
    let (caller, written) = (thread::current().id(), Arc::new(AtomicUsize::new(0)));
    let count = written.clone();
    let mut recorder = Recorder::csv(Destination(move |bytes: &[u8]| {
        assert_ne!(thread::current().id(), caller);
        count.fetch_add(bytes.len(), SeqCst);
        // A slow disk. The test holds at any speed.
        thread::sleep(std::time::Duration::from_micros(100));
        Ok(())
    }))
    .unwrap();
    let row = Value { value: "x".repeat(ROW_BYTES - 1) };
    for recorded in 0..1000 {
        assert!(recorded * ROW_BYTES <= written.load(SeqCst) + (2 << 20));
        recorder.record(&row).unwrap();
    }
    recorder.finish().unwrap();
    assert_eq!(written.load(SeqCst), "value\n".len() + 1000 * ROW_BYTES);
}

#[test]
fn a_disk_that_fills_up_fails_a_later_row_and_every_call_after_it() {
    let mut room = 100_000usize;
    let mut recorder = Recorder::csv(Destination(move |bytes: &[u8]| {
        room = room.checked_sub(bytes.len()).ok_or(io::ErrorKind::StorageFull)?;
        Ok(())
    }))
    .unwrap();
    let error = (0..1_000_000).find_map(|value| recorder.record(&Value { value }).err()).unwrap();
    assert_eq!(io_kind(&error), io::ErrorKind::StorageFull);
    assert_eq!(recorder.record(&Value { value: 0 }).unwrap_err().to_string(), error.to_string());
    assert_eq!(recorder.finish().unwrap_err().to_string(), error.to_string());
}

#[test]
fn a_destination_that_panics_is_an_error() {
    let mut recorder = Recorder::csv(Destination(|_: &[u8]| panic!("unplugged"))).unwrap();
    recorder.record(&Value { value: 1 }).unwrap();
    assert_eq!(recorder.finish().unwrap_err().to_string(), "cannot write the table: unplugged");
}

#[test]
#[cfg(all(target_os = "linux", feature = "arrow"))]
fn a_full_disk_fails_even_the_smallest_table_in_each_format() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["full.csv", "full.parquet"] {
        let path = folder.path().join(name);
        std::os::unix::fs::symlink("/dev/full", &path).unwrap();
        let mut recorder = Recorder::create(&path).unwrap();
        let error = recorder.record(&Value { value: 1 }).and(recorder.finish()).unwrap_err();
        assert_eq!(io_kind(&error), io::ErrorKind::StorageFull, "{error}");
        assert!(error.to_string().contains(name), "{error}");
    }
}

#[test]
fn a_name_of_no_known_format_is_refused_before_the_file_is_touched() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("thesis.tex");
    fs::write(&path, "years of work").unwrap();
    assert_eq!(Recorder::create(&path).unwrap_err().kind(), RecordErrorKind::Format);
    assert_eq!(fs::read_to_string(path).unwrap(), "years of work");
    assert_eq!(io_kind(&Recorder::create(folder.path().join("no/table.csv")).unwrap_err()), io::ErrorKind::NotFound);
}

/// Writes the tables that `.ci/pandas.py` reads and checks.
#[test]
#[cfg(feature = "arrow")]
#[ignore = "`.ci/pandas` runs it"]
fn tables_for_pandas() {
    #[derive(Serialize)]
    struct Typed {
        flag: bool,
        count: u32,
        signed: i64,
        huge: u64,
        single: f32,
        whole: f64,
        odd: f64,
        text: &'static str,
        digits: &'static str,
        sometimes: Option<i32>,
        never: Option<i32>,
    }
    let folder = std::path::PathBuf::from(std::env::var_os("HEDDLE_TABLES").expect("HEDDLE_TABLES names a folder"));
    for format in ["csv", "parquet"] {
        let mut typed = Recorder::create(folder.join(format!("typed.{format}"))).unwrap();
        for n in 0..3 {
            let row = Typed {
                flag: n == 1,
                count: n as u32,
                signed: [i64::MIN + 1, 0, i64::MAX][n],
                huge: [0, 1 << 63, u64::MAX][n],
                single: [0.5, -1.25, 3.0][n],
                whole: n as f64,
                odd: [f64::NAN, f64::NEG_INFINITY, 0.1 + 0.2][n],
                text: ["=1+1", "a,\"b\"\nc", "'é 羊"][n],
                digits: ["007", "1e5", "-3"][n],
                sometimes: [None, Some(4), None][n],
                never: None,
            };
            typed.record(&row).unwrap();
        }
        typed.finish().unwrap();

        // Several row groups, of which the first two do not show the type of one column.
        let mut long = Recorder::create(folder.join(format!("long.{format}"))).unwrap();
        for n in 0..600_000 {
            long.record(&(Value { value: n }, BTreeMap::from([("late", (n >= 400_000).then_some("here"))]))).unwrap();
        }
        long.finish().unwrap();
    }
    Recorder::create(folder.join("empty.parquet")).unwrap().finish().unwrap();
}
