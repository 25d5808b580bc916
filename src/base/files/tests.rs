//! Each file system has to answer as the disk does when it holds the same files.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use super::*;

const FILES: [&str; 5] = ["a/b/c.md", "a/b.md", "a-b", "a0", "run.sh"];
const LINKS: [(&str, &str); 5] =
    [("to-b", "a/b"), ("a/up", "../run.sh"), ("chain", "to-b/.."), ("loop", "loop"), ("gone", "x")];
const OTHER_PATHS: [&str; 9] = ["", "a", "a/b", "a/b/..", "a/x", "to-b/c.md", "to-b/../b.md", "chain/up", "a0/x"];

fn write(root: &Path, path: &str, text: &str) {
    fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
    fs::write(root.join(path), text).unwrap();
}

fn git(root: &Path, arguments: &[&str]) {
    let mut command = Command::new("git");
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(root);
    let identity = ["-c", "user.name=a", "-c", "user.email=a@a.invalid"];
    assert!(command.args(identity).args(arguments).output().unwrap().status.success());
}

fn committed() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let root = Disk.resolve(&folder.path().join("repository"));
    for path in FILES {
        write(&root, path, path);
    }
    for (path, target) in LINKS {
        symlink(target, root.join(path)).unwrap();
    }
    fs::set_permissions(root.join("run.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    write(folder.path(), "outside", "not in the repository");
    symlink("../outside", root.join("a-out")).unwrap();
    git(&root, &["init"]);
    git(&root, &["add", "."]);
    git(&root, &["commit", "-m", "all"]);
    (folder, root)
}

/// All that can be asked about each path.
fn answers(files: &dyn FileSystem, root: &Path, more: &[&str]) -> Vec<String> {
    let mut answers = Vec::new();
    for name in FILES.iter().chain(&LINKS.map(|(path, _)| path)).chain(&OTHER_PATHS).chain(more) {
        let path = root.join(name);
        let mut entries = files.list(&path).unwrap_or_default();
        entries.retain(|entry| entry.name != ".git");
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        let metadata = files.metadata(&path).ok().filter(|it| it.kind == FileKind::File);
        let (kind, real, text) = (files.kind(&path).ok(), files.real_path(&path).ok(), files.read_utf8(&path).ok());
        answers.push(format!("{name}: {kind:?} {real:?} {metadata:?} {text:?} {entries:?}"));
    }
    answers
}

#[test]
fn a_revision_answers_as_its_checkout_did() {
    let (_folder, root) = committed();
    let checked_out = answers(&Disk, &root, &[]);
    fs::remove_dir_all(root.join("a")).unwrap();
    write(&root, "a0", "edited");
    let revision = Revision::find(&root, "HEAD").unwrap();
    assert_eq!(answers(&revision, &root, &[]), checked_out);
    assert!(Disk.exists(&root.join("a-out")) && !revision.exists(&root.join("a-out")));
    revision.check_complete().unwrap();
}

#[test]
fn a_file_that_is_left_unread_does_not_spill_into_the_next() {
    let (_folder, root) = committed();
    let revision = Revision::find(&root, "HEAD").unwrap();
    assert_eq!(revision.read_up_to(&root.join("a/b/c.md"), 3).unwrap(), None);
    assert_eq!(revision.read_utf8(&root.join("a0")).unwrap().unwrap(), "a0");
}

#[test]
fn unsaved_text_answers_as_it_will_once_it_is_saved() {
    let (_folder, root) = committed();
    let texts = ["to-b/c.md", "a/up", "a/new.md", "new/deep/d.md"];
    let asked = ["a/new.md", "new", "new/deep", "new/deep/d.md", "new/other"];
    let mut unsaved = Unsaved::over(SharedFiles::default());
    for path in texts {
        unsaved.set(&root.join(path), b"unsaved".to_vec());
    }
    let before_saving = answers(&unsaved, &root, &asked);
    assert_ne!(before_saving, answers(&Disk, &root, &asked));
    for path in texts {
        write(&root, path, "unsaved");
    }
    assert_eq!(before_saving, answers(&Disk, &root, &asked));
}
