//! Writes `label` for the plans that remember heaps by a key: searches, and working backwards.

use super::Language::{Cpp, Python, Rust};
use super::cost::Work;
use super::intervals::Intervals;
use super::label::{Labeller, number};
use super::lists::up_to;
use super::moves::Functions;
use super::questions::signed;
use super::snippet::{Snippet, ValueKind};
use grundy_base::stop::Fallible;
use grundy_rules::lower::Interval;
use grundy_rules::typed::Expr;

/// Rust compares no longer tuples, so a longer key is a tuple of tuples.
const GROUP: usize = 12;

/// The tuple of a function's parameters.
struct Key {
    /// Declares its type, `Key`.
    declaration: String,
    value: String,
    /// The parameters again, taken from a variable `key`.
    parts: Vec<String>,
    /// What Python remembers it by.
    hashable: &'static str,
}

impl Functions<'_, '_> {
    fn key(&self) -> Key {
        let language = self.translator.language;
        let is_grouped = language == Rust && self.parameters.len() > GROUP;
        let tuple = |parts: &[String]| {
            format!("({}{})", parts.join(", "), if parts.len() == 1 { "," } else { "" })
        };
        let whole = |parts: Vec<String>| match language {
            Cpp => parts.join(", "),
            _ if is_grouped => tuple(&parts.chunks(GROUP).map(tuple).collect::<Vec<_>>()),
            _ => tuple(&parts),
        };
        let types = whole(self.parameters.iter().map(|(_, kind)| language.type_of(kind)).collect());
        let value = whole(self.parameters.iter().map(|(name, _)| name.clone()).collect());
        let part = |place: usize| match language {
            Cpp => format!("get<{place}>(key)"),
            Python => format!("key[{place}]"),
            _ if is_grouped => format!("(key.{}).{}.clone()", place / GROUP, place % GROUP),
            _ => format!("key.{place}.clone()"),
        };
        let has_lists = self.parameters.iter().any(|(_, kind)| !matches!(kind, ValueKind::Int(_)));
        Key {
            declaration: language.pick(
                format!("using Key = tuple<{types}>;\n"),
                String::new(),
                format!("type Key = {types};\n\n"),
            ),
            value: if language == Cpp { format!("Key({value})") } else { value },
            parts: (0..self.parameters.len()).map(part).collect(),
            hashable: if has_lists { "repr(key)" } else { "key" },
        }
    }

    /// A section of the library in which `key` stands for the function's parameters.
    fn keyed(&self, section: &str, key: &Key) -> String {
        let text = self.translator.language.section(section);
        text.replace("$key", &key.value)
            .replace("$heap", &key.parts.join(", "))
            .replace("$hashable", key.hashable)
    }

    /// A search under this name. With `place`, which is in terms of `key`, it has a cell for each heap.
    pub(super) fn search(&mut self, name: &str, place: Option<String>) -> Fallible<Labeller> {
        let (language, key) = (self.translator.language, self.key());
        let (store, look_up) =
            if place.is_some() { ("dense", Work::Cell) } else { ("sparse", Work::Lookup) };
        let entry = self
            .keyed(&format!("{store} entry"), &key)
            .replace("$place", &place.unwrap_or_default());
        let body = self.keyed("memoised search", &key).replace("$entry", entry.trim_end());
        let memory = language.section(&format!("{store} memo")) + &language.section("search state");
        let types = key.declaration + &language.section("search marks");
        Ok(Labeller { types, ..self.playing(name, &body, memory, look_up)? })
    }

    pub(super) fn retrograde(&mut self) -> Fallible<Labeller> {
        let (language, key) = (self.translator.language, self.key());
        let side = self.returning(&signed(Expr::int(1), &self.player))?;
        let side = self.function("side", &number(), &side);
        // Where the players are alike, a label is the mover's lead, so that of an option is the opponent's.
        let flip = if self.form.partisan { "1" } else { "-1" };
        let body = self.keyed("retrograde label", &key).replace("$flip", flip);
        let written =
            self.playing("label", &body, language.section("retrograde state"), Work::Lookup)?;
        Ok(Labeller { functions: side + &written.functions, types: key.declaration, ..written })
    }

    /// `label` stores the row, and searches its stretches with another function.
    pub(super) fn intervals(&mut self, game: &Intervals, is_dense: bool) -> Fallible<Labeller> {
        let (language, row) = (self.translator.language, self.fields[0].clone());
        let sum = ValueKind::Int(up_to(&row.range().mul(&row.length())));
        let sums = ValueKind::List(Box::new(sum), row.length().add(&Interval::point(1)));
        let stored = |name: &str| match language {
            Rust => format!("(*game.memory.{name}.borrow())"),
            _ => name.to_owned(),
        };
        let outer = self.translator.slots.clone();
        let sums = self.translator.noted(Snippet::place(stored("sums"), sums));
        self.translator
            .slots
            .extend([(game.row, Snippet::place(stored("row"), row)), (game.row + 1, sums)]);
        self.translator.questions.option_label = "label_of_stretch";
        let mut stretches = Functions::new(self.translator, &game.rules, &game.fields);
        let (parts, width) = (stretches.key().parts, &game.width);
        let (over, length) = (language.pick("/", "//", "/"), |list: &str| {
            language.pick(
                format!("Int({list}.size())"),
                format!("len({list})"),
                format!("({list}.len() as Int)"),
            )
        });
        let side = format!("({} + 1)", length(&stored("row")));
        let mut place = format!("{0} {over} {width} * {side} + {0} % {width}", parts[0]);
        let mut cells = format!("{side} * {side}");
        if let Some(player) = parts.get(1) {
            (place, cells) = (format!("({place}) * 2 + {player}"), cells + " * 2");
        }
        let written = stretches.search("label_of_stretch", is_dense.then_some(place))?;
        (self.translator.slots, self.translator.questions.option_label) = (outer, "label");

        let (name, rest) =
            (&self.parameters[0].0, self.parameters[1..].iter().map(|(name, _)| name.clone()));
        let state = (language == Rust).then(|| "game".to_owned());
        let arguments: Vec<String> = state.into_iter().chain([length(name)]).chain(rest).collect();
        let fresh = language.section(if is_dense { "dense start" } else { "sparse start" });
        let body =
            (language.section("row label").replace("$fresh\n", &fresh).replace("$cells", &cells))
                .replace("$row", name)
                .replace("$arguments", &arguments.join(", "));
        Ok(Labeller {
            functions: written.functions + &self.function("label", &number(), &body),
            memory: language.section("row state") + &written.memory,
            types: written.types,
        })
    }
}
