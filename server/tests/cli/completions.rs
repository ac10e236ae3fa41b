//! `turnback completions` and `turnback man`. The install suite has bash and `man` use the results.

use crate::support::{Sandbox, assert_contains};

#[test]
fn each_shell_gets_a_script_without_the_hidden_commands() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = sandbox.turnback(&["completions", shell]).exits(0).stdout;
        assert_contains(&script, "rollback");
        assert_contains(&script, "files-only");
        let mut words = script.split(|letter: char| !letter.is_alphabetic());
        assert!(!words.any(|word| word == "serve"), "{shell} offers `daemon serve`");
    }
}

#[test]
fn pages_go_to_a_new_folder_and_never_over_a_file_in_its_place() {
    let sandbox = Sandbox::with_files(&[("taken", "mine\n")]);

    sandbox.turnback(&["man", "share/man1"]).exits(0);
    let refused = sandbox.turnback(&["man", "taken"]).exits(1);

    assert_contains(&sandbox.read("share/man1/turnback-lane-land.1"), "overwrite");
    assert!(!sandbox.exists("share/man1/turnback-daemon-serve.1"));
    assert_contains(&refused.stderr, "Could not write the pages to");
    assert_eq!(sandbox.read("taken"), "mine\n");
}
