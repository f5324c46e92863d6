//! Edge lists as people save them.

use heddle_ecs::sim::Network;

fn read(text: &str) -> Network {
    Network::from_edge_list(text).unwrap_or_else(|error| panic!("{text:?}: {error}"))
}

#[test]
fn every_usual_spelling_gives_the_same_network() {
    let plain = read("1 2\n2 30\n");
    assert_eq!((plain.edges(), plain.name(2)), (&[(0, 1), (1, 2)][..], Some("30")));
    for text in [
        "1,2\r\n2,30",
        "\u{feff}source,target\n1,2\n\n2,30\n,\n",
        "# Nodes: 3\n# FromNodeId\tToNodeId\n1\t2\n2\t30\n",
        "% comment\n  1   2 \r2\t30\r",
        "\"From\";\"To\";;\n\"1\";\"2\";;\n2;30;;\n",
        "1, 2\n2, \"30\"\n",
        ",source,target\n0,1,2\n1,2,30\n",
        "Target,Type,Source\n2,Undirected,1\n30,,2\n",
        "sep=;\norigin;source;target\nx;1.0;2\ny;2.0;30\n",
        "1 2 # the first, of two\n# then\n2 30\n",
        "node_1 node_2\n1 2\n2 30\n",
    ] {
        assert_eq!(read(text), plain, "{text:?}");
    }
    let weighted = read("1 2 0.5\n2 30 1\n");
    for text in
        ["1 2 {'weight': 0.5, 'kind': 'a'}\n2 30 {}\n", "Source,Target,Label,Weight\n1,2,\"a, b\",5e-1\n2,30,c,1.0\n"]
    {
        assert_eq!(read(text), weighted, "{text:?}");
    }
    for text in [
        "1 2 {\"weight\": 0.5}\n2 30 {'weight': np.float64(1.0)}\n",
        "1,2,\"{'a': 1, 'weight': 0.5}\"\n2,30,{}\n",
        "from;to;value;Weight (kg)\n1;2;7;0,5\n2;30;8;1\n",
    ] {
        assert_eq!(read(text).weights(), Some(&[0.5, 1.0][..]), "{text:?}");
    }
    let odd = read("source,target\n#rust,{b}\nAda Lee, \"Cy, Jr.\"\n");
    assert_eq!([0, 1, 2, 3].map(|node| odd.name(node).unwrap()), ["#rust", "{b}", "Ada Lee", "Cy, Jr."]);
    assert_eq!(read("New York,San José\n").name(1), Some("San José"));
}

#[test]
fn what_is_unclear_is_refused_with_its_line() {
    for (text, line, cause) in [
        ("", None, "no edges"),
        ("%%MatrixMarket matrix\n3 3 1\n1 2", None, "Matrix Market"),
        ("My very own friends\n1,2\n", Some(1), "put `#` before a title"),
        ("person,friend\nAda,Bo\n", Some(1), "may be a header"),
        ("source,target\n", None, "no edges"),
        ("1,2\n2,NaN\n", Some(2), "`NaN` stands where"),
        ("1,2\n#N/A,2\n", Some(2), "`#N/A` stands where"),
        ("1 2 0,5\n", Some(1), "several numbers"),
        ("1,2\n\n3\n", Some(3), "it has 1 columns"),
        ("1,2\r\n,3\r\n", Some(2), "missing"),
        ("1;2;1,500\n", Some(1), "`1,500` is not a number"),
        ("1,2\n\"3,4\n", Some(2), "quote"),
    ] {
        let error = Network::from_edge_list(text).unwrap_err();
        assert!(error.line() == line && error.to_string().contains(cause), "{text:?}: {error}");
    }
}

#[test]
fn a_file_may_be_utf_16_and_one_that_is_no_text_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("edges.txt");
    assert!(Network::read_edge_list(&path).unwrap_err().to_string().contains("edges.txt"));
    std::fs::write(&path, Vec::from_iter("\u{feff}é\tb\r\n".encode_utf16().flat_map(u16::to_le_bytes))).unwrap();
    assert_eq!(Network::read_edge_list(&path).unwrap(), read("é b"));
    std::fs::write(&path, b"\xe9,b\n").unwrap();
    assert!(Network::read_edge_list(&path).unwrap_err().to_string().contains("not UTF-8"));
}
