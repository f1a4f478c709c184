//! The command among terminals, spreadsheets, signals and the limits of a machine.
#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use serde_json::Value;

const GRUNDY: &str = env!("CARGO_BIN_EXE_grundy");

fn run(folder: &Path, arguments: &[&str]) -> Output {
    Command::new(GRUNDY).current_dir(folder).args(arguments).stdin(Stdio::null()).output().unwrap()
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

#[test]
fn no_command_passes_control_codes_on() {
    let (folder, codes) = (tempfile::tempdir().unwrap(), "\x1b]0;x\x07\u{9b}2J");
    let (game, broken, svg) =
        (&format!("{codes}.game"), &format!("{codes}.bad"), &format!("{codes}.svg"));
    let rules = format!("# {codes}\nheap n\nmove n - 1 # {codes}\nread n in 1 to 2\nprint n");
    fs::write(folder.path().join(game), &rules).unwrap();
    fs::write(folder.path().join(broken), format!("heap n\nmove m # {codes}")).unwrap();
    let lines: [&[&str]; 12] = [
        &["show", game],
        &["show", game, "--json"],
        &["show", broken],
        &["play", game, "3"],
        &["plot", game, "--to", "3", "-o", svg],
        &["sweep", game, "--out", &format!("{codes}.csv")],
        &["tests", game, "--out", codes],
        &["judge", game, broken],
        &["verify", broken],
        &["check", game, "--", "echo", codes],
        &["solve", "nim", "1", "-p", &format!("{codes}=1")],
        &["solve", "nim", "1", "--method", codes],
    ];
    for arguments in lines {
        let mut command = Command::new(GRUNDY);
        command
            .current_dir(&folder)
            .args(arguments)
            .env("CLICOLOR_FORCE", "1")
            .env_remove("NO_COLOR");
        let output = command.stdin(Stdio::null()).output().unwrap();
        let shown = text(&[output.stdout, output.stderr].concat());
        let is_steered = shown.contains("\x1b]") || shown.contains(['\x07', '\u{9b}']);
        assert!(!shown.is_empty() && !is_steered, "{arguments:?}: {shown:?}");
    }
    let shown: Value = serde_json::from_slice(&run(folder.path(), lines[1]).stdout).unwrap();
    assert_eq!(shown["rules"], rules);
}

#[test]
fn a_b_file_that_the_oeis_would_refuse_comes_with_a_warning() {
    for (game, warning) in [
        ("wythoff", Some("one number")),
        ("heap n; require n != 2; move 0 if n > 0", Some("jumps from 1 to 3")),
        ("heap n; require n > 1; move 2 if n > 2", None),
    ] {
        let output = run(Path::new("."), &["table", game, "--to", "5", "--format", "bfile"]);
        let warnings = text(&output.stderr);
        assert!(output.status.success() && !output.stdout.is_empty());
        assert_eq!(warnings.lines().count(), warning.iter().count(), "{warnings}");
        assert!(warnings.contains(warning.unwrap_or_default()), "{warnings}");
    }
}

#[test]
fn a_switch_of_several_options_is_written_in_braces() {
    let rules =
        "heap n; First moves k for k in [1, 2] if n == 9; Second moves k for k in [3, 4] if n == 9
        First moves 0 if n == 1; move 1 if n == 2; Second moves 0 if n == 3; move 3 if n == 4";
    assert!(text(&run(Path::new("."), &["solve", rules, "9"]).stdout).contains(" +-{1,1*}\n"));
}

#[test]
fn a_replaced_file_keeps_its_permissions() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("f.svg");
    for line in [
        "plot nim --to 3 -o f.svg",
        "pattern nim --certificate f.svg",
        "table 0.6 --to 99 --checkpoint f.svg",
        "sweep 0.7 --out f.svg",
    ] {
        fs::write(&file, "").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o604)).unwrap();
        assert!(run(folder.path(), &line.split(' ').collect::<Vec<_>>()).status.success());
        let found = file.metadata().unwrap();
        assert!(found.len() > 0 && found.permissions().mode() & 0o777 == 0o604, "{line}");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}

#[test]
fn a_sweep_carries_on_from_what_a_spreadsheet_has_saved() {
    let (folder, sample) = (tempfile::tempdir().unwrap(), include_str!("data/sweep-1.csv"));
    let file = folder.path().join("out.csv");
    let sweep = || {
        let line = "sweep 0.0_ --to 300 --game-limit 1000 --out out.csv --json";
        run(folder.path(), &line.split(' ').collect::<Vec<_>>())
    };
    let saved_with = |delimiter, change: &dyn Fn(&mut Vec<String>)| {
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(vec![]);
        let mut reader =
            csv::ReaderBuilder::new().has_headers(false).from_reader(sample.as_bytes());
        for record in reader.records() {
            let mut cells = record.unwrap().iter().map(str::to_owned).collect();
            change(&mut cells);
            writer.write_record(&cells).unwrap();
        }
        text(&writer.into_inner().unwrap())
    };
    let marked = format!("\u{feff}{}", sample.replace('\n', "\r\n"));
    let wide = format!("\u{feff}{}", saved_with(b'\t', &|_| ()));
    let with_decimal_commas = |cells: &mut Vec<String>| {
        for column in [3, 16] {
            cells[column] = cells[column].replace('.', ",");
        }
    };
    for saved in [
        marked.trim_end().into(),
        format!("{marked},,,\r\n\r\n").into_bytes(),
        wide.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("sep=;\n{}", saved_with(b';', &with_decimal_commas)).into_bytes(),
        saved_with(b',', &|cells| cells.reverse()).into_bytes(),
        sample.replace(",0.00,", ",0,").replace(",proved,1,", ",proved,1.0,").into_bytes(),
    ] {
        fs::write(&file, &saved).unwrap();
        assert!(text(&sweep().stdout).contains(r#""earlier":"8""#), "{}", text(&saved));
        assert_eq!(fs::read_to_string(&file).unwrap(), sample);
    }

    fs::write(&file, sample.replacen(",proved,1,", ",proved,1E+18,", 1)).unwrap();
    assert!(text(&sweep().stdout).contains(r#""earlier":"7""#));

    let annotated = saved_with(b',', &|cells| cells.push("my note".to_owned()));
    fs::write(&file, &annotated).unwrap();
    assert!(text(&sweep().stderr).contains("would be lost"));
    assert_eq!(fs::read_to_string(&file).unwrap(), annotated);
}

#[test]
fn a_tested_program_ends_with_grundy() {
    for signal in ["HUP", "KILL", "TERM"] {
        let folder = tempfile::tempdir().unwrap();
        let pipe = folder.path().join("pipe");
        assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        // The input arrives once `grundy` is watching the program. The pipe stays open while any of it lives.
        let script = "read n; exec > pipe; echo started; sleep 60; echo survived";
        let rules = "heap n; move n - 1; read n in 1 to 3; print 1";
        let arguments =
            ["check", rules, "--run-limit", "600", "--threads", "1", "--", "sh", "-c", script];
        let mut command = Command::new(GRUNDY);
        let mut grundy =
            command.current_dir(&folder).args(arguments).stderr(Stdio::null()).spawn().unwrap();
        let (mut heard, mut rest) = (BufReader::new(fs::File::open(pipe).unwrap()), String::new());
        heard.read_line(&mut rest).unwrap();
        let kill = format!("kill -{signal} {}", grundy.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        heard.read_to_string(&mut rest).unwrap();
        assert!(!grundy.wait().unwrap().success() && !rest.contains("survived"), "{signal}");
    }
}

/// Runs `grundy` as the child of some Python, which sets the scene or measures it.
#[cfg(target_os = "linux")]
fn under_python(script: &str, arguments: &[&str]) -> Output {
    Command::new("python3").args(["-c", script, GRUNDY]).args(arguments).output().unwrap()
}

#[cfg(target_os = "linux")]
#[test]
fn rules_are_interpreted_where_memory_cannot_be_made_executable() {
    // PR_SET_MDWE, which systemd's MemoryDenyWriteExecute uses too.
    let deny = "import ctypes, os, sys
ctypes.CDLL(None).prctl(65, 1, 0, 0, 0)
os.execv(sys.argv[1], sys.argv[1:])";
    let table =
        ["table", "heap n; move n - k for k in 1 to n if (n xor k) % 3 == 1", "--to", "3000"];
    for arguments in [&["eval", "nim", "sum(i * i % 7 for i in 1 to 1e6)"], &table[..]] {
        let (denied, allowed) = (under_python(deny, arguments), run(Path::new("."), arguments));
        assert!(denied.status.success(), "{}", text(&denied.stderr));
        assert_eq!(denied.stdout, allowed.stdout);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn memory_is_not_overrun_by_more_than_a_quarter() {
    let measure = "import resource, subprocess, sys
status = subprocess.run(sys.argv[1:], capture_output=True).returncode
print(status, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)";
    let status_and_peak = |question: &[&str]| {
        let limits = ["--memory-limit", "50MB", "--time-limit", "600"];
        let measured = text(&under_python(measure, &[question, &limits].concat()).stdout);
        let (status, peak) = measured.trim().split_once(' ').unwrap();
        (status.to_owned(), peak.parse::<u64>().unwrap())
    };
    let (_, least) = status_and_peak(&["solve", "nim", "1"]);
    for question in [
        &["solve", "heap n; move n - 1; move n - isqrt(n)", "1e12", "--method", "reference"][..],
        &["eval", "nim", "sum(len(a) for a in [[i, i] for i in 1 to 1e9])"],
        &["eval", "nim", "len(sorted([i * 7919 % 1000003 for i in 1 to 2.5e6]))"],
    ] {
        let (status, peak) = status_and_peak(question);
        assert!(status == "3" && peak < least + 62_500_000, "{question:?}: {status}, {peak} bytes");
    }
}

#[test]
fn a_game_of_a_sweep_is_not_charged_for_another_s_memory() {
    let folder = tempfile::tempdir().unwrap();
    // Where k is even, the first move alone needs more than the limit.
    let rules = "param k; let size = sum(len(a) for a in [[i, i] for i in 1 to (1e9 if k % 2 == 0 else 1e5)])
        heap n; move n - 1 - size % 2";
    let limits = ["--memory-limit", "60MB", "--game-limit", "600"];
    let sweep = [&["sweep", rules, "--over", "k=1 to 6", "--out", "out"], &limits[..]].concat();
    let output = run(folder.path(), &sweep);
    assert!(output.status.success(), "{}", text(&output.stderr));
    let rows = fs::read_to_string(folder.path().join("out")).unwrap();
    let kinds: Vec<Value> = rows
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["kind"].take())
        .collect();
    assert_eq!(kinds, ["periodic", "none"].repeat(3), "{rows}");
}

#[test]
fn the_time_limit_holds_while_rules_are_read() {
    // The rules never arrive, since their pipe is held open.
    for command in ["show /dev/stdin", "play /dev/stdin 1", "sweep /dev/stdin --out /dev/null"] {
        let mut grundy = Command::new(GRUNDY);
        grundy.args(command.split(' ')).args(["--time-limit", "0.01"]);
        let mut grundy = grundy.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let _held = grundy.stdin.take();
        assert_eq!(grundy.wait().unwrap().code(), Some(3), "{command}");
    }
}

#[cfg(feature = "serve")]
#[test]
fn a_request_is_not_charged_for_another_s_memory() {
    use std::io::Write;

    let mut server = Command::new(GRUNDY);
    server.args([
        "serve",
        "--port",
        "0",
        "--json",
        "--memory-limit",
        "100MB",
        "--time-limit",
        "600",
    ]);
    let mut server = server.stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let port: u16 = line.split([':', '/']).find_map(|part| part.parse().ok()).unwrap();
    let ask = |count: &str| {
        let text = format!("sum(len(a) for a in [[i, i] for i in 1 to {count}])");
        let body =
            serde_json::json!({ "game": "nim", "text": text, "method": "reference" }).to_string();
        let mut connection = std::net::TcpStream::connect(("127.0.0.1", port)).unwrap();
        let head =
            format!("POST /api/eval HTTP/1.1\r\nHost: localhost:{port}\r\nConnection: close");
        write!(connection, "{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        connection
    };
    // Together the modest requests need more than the limit, and each needs less.
    let answers = ["1e9", "2e5", "2e5", "2e5", "2e5", "2e5"].map(ask).map(std::io::read_to_string);
    server.kill().and_then(|()| server.wait()).unwrap();
    let [greedy, modest @ ..] = answers.map(Result::unwrap);
    assert!(greedy.contains("within the memory limit"), "{greedy}");
    assert!(modest.iter().all(|answer| answer.contains("400000")), "{modest:?}");
}

#[test]
fn rules_may_have_very_many_parameters_but_not_arguments() {
    let folder = tempfile::tempdir().unwrap();
    let names =
        |suffix| (0..50_000).map(|it| format!("a{it}{suffix}")).collect::<Vec<_>>().join(",");
    let show = |line: String| {
        fs::write(folder.path().join("g"), format!("heap n\nmove n - 1\n{line}")).unwrap();
        text(&run(folder.path(), &["show", "g"]).stderr)
    };
    assert_eq!(show(format!("param {}", names("=1"))), "");
    assert!(show(format!("let f({}) = 1", names(""))).contains("at most 1000 arguments"));
}
