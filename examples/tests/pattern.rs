//! The reader of Life patterns.

use heddle_examples::pattern::{Cell, Doubt, Fault, MAX_BYTES, MAX_CELLS, MAX_SIDE, Pattern};

const GLIDER: [(i64, i64); 5] = [(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)];

#[track_caller]
fn cells(file: impl AsRef<[u8]>) -> Vec<(i64, i64)> {
    let pattern = Pattern::parse(file.as_ref());
    let pattern = pattern.unwrap_or_else(|error| panic!("{:?}: {error}", String::from_utf8_lossy(file.as_ref())));
    pattern.cells().iter().map(|&Cell { x, y }| (x, y)).collect()
}

#[track_caller]
fn fault(file: impl AsRef<[u8]>) -> (Option<usize>, Fault) {
    let error = Pattern::parse(file.as_ref()).expect_err("a refusal");
    (error.line, error.fault)
}

#[test]
fn rle_reads_the_same_however_it_is_written() {
    for file in [
        "#N Glider\n#C x = 9! 3o$\n#R -1 -1\n\nx = 3, y = 3, rule = B3/S23\nbob$2bo$3o!\n",
        "X=3,Y=3,RULE=b3/s23,\nBO$2BO$3O!",
        "rule = B3/S23, y = 3, x = 3\nbo$2bo$3o!",
        "x = 1, y = 1\nbo$2bo$3o",
        "!Name: Glider\n#C Rules of thumb, 1/2\n#R-pentomino's 1/6\nbo$2bo$3o!",
        "bo$2\nb\n#C midway\no $ 3 o\n!\nFound in 1970.",
        "bo$2bo$3o! speed = c/4\n5o!",
        "x = 3, y = 3\n.o$2.o$3o!",
        "4$11bo$12bo$10b3o2$!",
    ] {
        assert_eq!(cells(file), GLIDER, "{file:?}");
    }
}

#[test]
fn plaintext_reads_the_same_however_it_is_written() {
    for file in [
        "!Name: Glider\n!\n.O.\n..O\nOOO\n",
        ".o\n..o\nooo",
        "# pasted\n\n    .*. \n    ..*\t\n    ***\n\n",
        ".....\n..O\n!a comment is no row\n...O\n.OOO\n",
    ] {
        assert_eq!(cells(file), GLIDER, "{file:?}");
    }
}

#[test]
fn line_endings_and_encodings_change_nothing() {
    for file in ["#C Café\nx = 3, y = 3\nbo$2bo$\n3o!\n", "!Café\n.O\n..O\nOOO\n"] {
        for ending in ["\r\n", "\r", "\r\r\n"] {
            assert_eq!(cells(file.replace('\n', ending)), GLIDER, "{ending:?}");
        }
        let marked = format!("\u{FEFF}{file}\u{1A}");
        assert_eq!(cells(&marked), GLIDER);
        assert_eq!(cells(marked.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()), GLIDER);
        assert_eq!(cells(marked.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>()), GLIDER);
        assert_eq!(cells(file.chars().map(|letter| letter as u8).collect::<Vec<_>>()), GLIDER, "Latin-1");
    }
}

#[test]
fn empty_rows_count_and_so_does_a_wrapped_count() {
    assert_eq!(cells("O\n\nO"), [(0, 0), (0, 2)]);
    assert_eq!(cells("OO\nOO"), [(0, 0), (1, 0), (0, 1), (1, 1)]);
    assert_eq!(cells("o1\n2$o!"), [(0, 0), (0, 12)]);
    assert_eq!(cells("x = 0, y = 0\n!"), []);
}

#[test]
fn conways_rule_is_known_by_each_spelling() {
    for rule in ["B3/S23", "b3/s23", "23/3", "S23/B3", "B3S23", "B3/S32", "B3 / S23", "Life"] {
        assert_eq!(cells(format!("x = 3, y = 3, rule = {rule}\nbo$2bo$3o!")), GLIDER);
    }
    assert_eq!(cells("#r 23/3\nbo$2bo$3o!"), GLIDER);
}

#[test]
fn another_rule_is_refused_by_name_wherever_it_is_stated() {
    for rule in ["B36/S23", "3/23", "B3/S23:T20,20", "HighLife", "LifeHistory"] {
        assert_eq!(fault(format!("x = 1, y = 1, rule = {rule}\no!")), (Some(1), Fault::OtherRule(rule.into())));
    }
    for file in ["#r 23/36\no!", "!Rule: 23/36\n.O", "#C rule = 23/36\no!", "x = 1, y = 1\nrule = 23/36\no!"] {
        assert_eq!(fault(file).1, Fault::OtherRule("23/36".into()), "{file:?}");
    }
    for file in ["#r HighLife\no!", "!Rule: HighLife\n.O"] {
        assert_eq!(fault(file).1, Fault::OtherRule("HighLife".into()), "{file:?}");
    }
}

#[test]
fn what_cannot_be_read_is_refused_with_its_line() {
    assert_eq!(fault(""), (None, Fault::Empty));
    assert_eq!(fault("#C only a comment\n"), (None, Fault::Empty));
    assert_eq!(fault("#C\nbo$\n2bq!"), (Some(3), Fault::NotRle('q')));
    assert_eq!(fault(".O.\n.0."), (Some(2), Fault::NotPlaintext('0')));
    assert_eq!(fault(" O\n  O\nOOO"), (Some(2), Fault::Indented));
    assert_eq!(fault("x = -3, y = 3\no!"), (Some(1), Fault::Header("x = -3".into())));
    assert_eq!(fault("b0o!"), (Some(1), Fault::ZeroCount));
    assert_eq!(fault("bo$12"), (None, Fault::DanglingCount(12)));
    assert_eq!(fault("[M2] (golly 4.2)\n$$..*$\n"), (Some(1), Fault::OtherFormat("[M2]")));
    assert_eq!(fault("#Life 1.06\n0 1\n2\n"), (Some(3), Fault::Position("2".into())));
    assert_eq!(fault("#Life 1.05\n#R 23/36\n.*"), (Some(2), Fault::OtherRule("23/36".into())));
    assert_eq!(fault("#Life 1.06\n-99999999 0\n99999999 0"), (None, Fault::TooWide));
    assert_eq!(fault(b"PK\x03\x04\x14\0\0\0"), (None, Fault::NotText));
}

#[test]
fn each_limit_is_exact() {
    assert_eq!(cells(format!("{MAX_CELLS}o!")).len(), MAX_CELLS);
    assert_eq!(fault(format!("o${MAX_CELLS}o!")).1, Fault::TooManyCells);

    let last = MAX_SIDE - 1;
    assert_eq!(cells(format!("o{last}${last}bo!")), [(0, 0), (last, last)]);
    for file in [format!("{MAX_SIDE}bo!"), format!("{MAX_SIDE}$o!"), "9".repeat(40), "x = 100000001, y = 1\no!".into()]
    {
        assert_eq!(fault(&file).1, Fault::TooWide, "{file}");
    }
    assert_eq!(fault(vec![b'.'; MAX_BYTES + 1]).1, Fault::FileTooLarge);
}

#[test]
fn blocks_and_lists_of_positions_read_as_the_same_shape() {
    for file in [
        "#Life 1.05\n#D A glider\n#N\n#P -1 -1\n.*\n..*\n***\n",
        "#Life 1.05\n#R 23/3\n#P 10 -3\n***\n\n#P 11 -5\n*\n.*\n#P 11 -3\n*\n",
        "#P 0 2\n***\n#P 1 0\n*\n.*",
        "#life 1.06\n1 1\n0 -1\n1 0\n-1 1\n0\t1\n0 1\n",
    ] {
        assert_eq!(cells(file), GLIDER, "{file:?}");
    }
    assert_eq!(cells("#P 5 5\nx = 3, y = 3\nbo$2bo$3o!"), GLIDER);
}

#[test]
fn rle_cut_anywhere_is_refused_or_doubted() {
    let whole = "#N Glider\nx = 3, y = 3, rule = B3/S23\nbo$2bo$3o!";
    assert_eq!(Pattern::parse(whole.as_bytes()).unwrap().doubt(), None);
    for cut in 0..whole.len() {
        if let Ok(pattern) = Pattern::parse(&whole.as_bytes()[..cut]) {
            assert_eq!(pattern.doubt(), Some(Doubt::NoEndMark), "cut at {cut}");
        }
    }
}

#[test]
fn a_gzipped_file_is_read_whole_or_refused() {
    let gzip = |bytes: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        std::io::Write::write_all(&mut encoder, bytes).unwrap();
        encoder.finish().unwrap()
    };
    let packed = gzip(b"bo$2bo$3o!");
    assert_eq!(cells(&packed), GLIDER);
    assert_eq!(cells([gzip(b".O\n..O\n"), gzip(b"OOO\n")].concat()), GLIDER);
    for cut in 2..packed.len() {
        assert!(matches!(fault(&packed[..cut]).1, Fault::Gzip(_)), "cut at {cut}");
    }
    assert_eq!(fault(gzip(&vec![b'.'; MAX_BYTES + 1])).1, Fault::FileTooLarge);
}
