//! `grundy list` and `grundy show`.

use std::io::Write;

use grundy::Rules;
use grundy_service::json;

use crate::failure::Done;
use crate::output::{Output, write_json};

pub fn list(as_json: bool, out: &mut Output) -> Done {
    if as_json {
        return write_json(out, &json::catalogue()?);
    }
    let width = Rules::catalogue().map(str::len).max().unwrap_or(0) + 2;
    for name in Rules::catalogue() {
        let rules = Rules::from_spec(name)?;
        out.headline(format_args!("{name:width$}"), rules.description().unwrap_or_default())?;
    }
    Ok(())
}

pub fn show(rules: &Rules, as_json: bool, out: &mut Output) -> Done {
    if as_json {
        write_json(out, &json::rules(rules)?)
    } else {
        Ok(writeln!(out, "{}", rules.text().trim_end())?)
    }
}
