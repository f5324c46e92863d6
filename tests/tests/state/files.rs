//! Saves on a disk.

use crate::fails_with;
use heddle_ecs::Save;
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
