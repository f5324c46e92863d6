//! Saves on a disk.

use crate::{FORMATS, fails_with};
use heddle_ecs::{Registry, Save, World};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

const SIZE: usize = 1 << 20;

/// The test runs itself as the writer, and kills that once it sees a write under way.
#[test]
fn a_killed_save_leaves_the_old_file_or_the_new() {
    if let Some(path) = std::env::var_os("HEDDLE_TEST_SAVE_PATH") {
        for save in [1, 2].map(|byte| Save::from(vec![byte; SIZE])).iter().cycle().take(10_000) {
            save.write(&path).unwrap();
            eprintln!("saved");
        }
        return;
    }
    for _ in 0..4 {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("world.save");
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["a_killed_save", "--nocapture"]).env("HEDDLE_TEST_SAVE_PATH", &path);
        let mut writer = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(writer.stderr.take().unwrap()).lines();
        assert_eq!(lines.next().unwrap().unwrap(), "saved");
        let is_partial = |entry: std::fs::DirEntry| entry.metadata().is_ok_and(|file| file.len() < SIZE as u64);
        while !folder.path().read_dir().unwrap().flatten().any(is_partial) && writer.try_wait().unwrap().is_none() {}
        writer.kill().unwrap();
        writer.wait().unwrap();

        let save = Save::read(&path).unwrap();
        assert!(*save == vec![1; SIZE] || *save == vec![2; SIZE]);
        save.write(&path).unwrap();
        assert_eq!(folder.path().read_dir().unwrap().count(), 1, "the next write removes what the kill left");
    }
}

#[test]
fn a_failed_write_names_the_path_and_leaves_nothing() {
    let (folder, save) = (tempfile::tempdir().unwrap(), Save::from(vec![1]));
    fails_with(save.write(folder.path().join("absent/world.save")), "world.save");
    fails_with(save.write(folder.path()), "not a regular file");
    fails_with(Save::read(folder.path().join("none.save")), "none.save");
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
#[cfg(unix)]
fn a_write_follows_links_and_keeps_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("file"), folder.path().join("link"));
    symlink("file", &link).unwrap();
    Save::from(vec![1]).write(&link).unwrap();
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();
    Save::from(vec![2]).write(&link).unwrap();
    assert_eq!(
        (std::fs::read(&file).unwrap(), file.metadata().unwrap().permissions().mode() & 0o777),
        (vec![2], 0o640)
    );
    assert!(link.is_symlink());
}

#[test]
fn a_read_only_file_is_not_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("world.save");
    Save::from(vec![1]).write(&path).unwrap();
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(&path, permissions).unwrap();
    fails_with(Save::from(vec![2]).write(&path), "read-only");
    assert_eq!(std::fs::read(&path).unwrap(), [1]);
}

#[test]
fn a_write_removes_abandoned_temporary_files_and_no_others() {
    let folder = tempfile::tempdir().unwrap();
    let paths =
        [".heddle-dead00.tmp", ".heddle-busy00.tmp", ".heddle-my notes.tmp"].map(|name| folder.path().join(name));
    let [_, busy, _] = paths.each_ref().map(|path| File::create(path).unwrap());
    busy.lock().unwrap();
    Save::from(vec![1]).write(folder.path().join("world.save")).unwrap();
    assert_eq!(paths.map(|path| path.exists()), [false, true, true]);
}

#[test]
fn writers_in_one_folder_leave_each_other_alone() {
    let folder = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        for writer in 0..4 {
            let path = folder.path().join(format!("{writer}.save"));
            scope.spawn(move || (0..25).try_for_each(|round| Save::from(vec![round]).write(&path)).unwrap());
        }
    });
    assert_eq!(folder.path().read_dir().unwrap().count(), 4);
}

#[test]
fn a_large_file_of_another_kind_is_refused_from_its_start() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("large");
    for start in [&b""[..], b"\x89PNG\r\n", br#"{"type": "FeatureCollection", "features": ["#] {
        std::fs::write(&path, start).unwrap();
        File::options().write(true).open(&path).unwrap().set_len(600 << 20).unwrap();
        let memory = allocation_counter::measure(|| fails_with(Save::read(&path), "not a saved world"));
        assert!(memory.bytes_max < 8 << 20);
    }
}

#[test]
fn a_large_save_is_read_in_either_format_and_any_key_order() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("large");
    let mut registry = Registry::new();
    registry.singleton::<String>("text").saved();
    let mut world = World::new();
    world.set_singleton("é".repeat(SIZE));
    let [binary, json] = FORMATS.map(|format| world.save(&registry, format).unwrap().into_bytes());
    let text = String::from_utf8(json.clone()).unwrap().replace("\"format\": \"heddle-world\",", "");
    let format_last = format!("{}, \"format\": \"heddle-world\"}}", text.strip_suffix('}').unwrap());
    let utf16 = format!("\u{feff}{format_last}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in [binary, json, format_last.into_bytes(), utf16] {
        std::fs::write(&path, file).unwrap();
        world.load(&registry, &Save::read(&path).unwrap()).unwrap();
    }
}
