//! Files that are made from the code. `scripts/generate` rewrites them; otherwise a stale one fails its test.

use std::fmt::Write;
use std::path::Path;

use serde_json::Value;
use tutti_api::{Api, ListSteps};
use tutti_sql::catalog;

fn check(path: &str, fresh: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..").join(path);
    if std::env::var_os("TUTTI_GENERATE").is_some() {
        std::fs::write(&file, fresh).unwrap();
    }
    assert!(std::fs::read_to_string(&file).unwrap() == fresh, "{path} is stale: run scripts/generate");
}

fn cell(text: &str) -> String {
    text.replace('|', "\\|")
}

/// Help is plain text, in which Markdown would take these for emphasis or mathematics.
fn prose(text: &str) -> String {
    cell(text).replace('\\', "\\\\").replace('*', "\\*").replace('$', "\\$")
}

fn setting_rows(schema: &Value, prefix: &str, out: &mut String) {
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let kind = match (property["type"].as_str().unwrap(), property["items"]["type"].as_str()) {
            ("array", Some("object")) => "list",
            ("array", _) => "list of texts",
            ("object", _) => "mapping",
            ("boolean", _) => "true or false",
            ("integer" | "number", _) => "number",
            _ if property["oneOf"].is_array() => "choice",
            _ if property["x-widget"] == "expression" || property["x-widget"] == "sql" => "SQL",
            _ => "text",
        };
        let default = match &property["default"] {
            _ if schema["required"].as_array().is_some_and(|required| required.contains(&name.as_str().into())) => {
                "required".into()
            }
            Value::Null => String::new(),
            given => format!("`{}`", given.to_string().trim_matches('"')),
        };
        let choice = |option: &Value| {
            format!("<br>`{}`: {}", option["const"].as_str().unwrap(), option["description"].as_str().unwrap())
        };
        let choices: String = property["oneOf"].as_array().into_iter().flatten().map(choice).collect();
        writeln!(
            out,
            "| `{prefix}{name}` | {kind} | {default} | {}{choices} |",
            prose(property["description"].as_str().unwrap())
        )
        .unwrap();
        setting_rows(property, &format!("{prefix}{name}."), out);
        setting_rows(&property["items"], &format!("{prefix}{name}[]."), out);
        // The poly engineer's are those of the Feature engineer.
        for (variant, schema) in property["x-variants"].as_object().into_iter().flatten().filter(|_| !prefix.is_empty())
        {
            setting_rows(schema, &format!("{variant}: "), out);
        }
    }
}

#[test]
fn typescript_types_are_current() {
    check("ui/src/api/generated.ts", &tutti_api::typescript());
}

#[test]
fn the_step_reference_is_current() {
    let mut page = String::from(
        "# Steps\n\nGenerated from the step registry by `scripts/generate`. Every step runs on every platform, except those of machine learning, which need Spark. [Jobs](jobs.md) has the \
         keys that all steps share, and [Platforms](platforms.md) the rules of every write. A type's other names are ELTMaestro's. They work as well, and a \
         job keeps the one that it was saved with.\n",
    );
    let mut category = String::new();
    for step in Api::new(|_| {}).list_steps(ListSteps { platform: None }).unwrap() {
        if std::mem::replace(&mut category, step.category.clone()) != step.category {
            writeln!(page, "\n## {category}").unwrap();
        }
        let inputs = match (step.inputs.min, step.inputs.max) {
            (least, None) => format!("{least} or more"),
            (least, Some(most)) if least == most => least.to_string(),
            (least, Some(most)) => format!("{least} or {most}"),
        };
        let aliases = match &step.aliases[..] {
            [] => String::new(),
            aliases => format!(", also written `{}`", aliases.join("`, `")),
        };
        writeln!(
            page,
            "\n### {}\n\n`type: {}`{aliases}. Inputs: {inputs}.\n\n{}",
            step.label,
            step.step_type,
            step.schema["description"].as_str().unwrap()
        )
        .unwrap();
        if step.schema["properties"].is_object() {
            page += "\n| Setting | Kind | Default | Meaning |\n|---|---|---|---|\n";
            setting_rows(&step.schema, "", &mut page);
        }
    }
    check("docs/steps.md", &page);
}

#[test]
fn the_function_reference_is_current() {
    let mut page = String::from(
        "# Functions\n\nGenerated from the function catalog by `scripts/generate`. Everything here means the same on every platform, and \
         every example is run on each of them by the tests. [Expressions](expressions.md) has the general rules.\n\n\
         In a signature, `?` marks an optional parameter and `...` a repeated one. `same` is the type of the other values, and a \
         `literal` must be written out. A NULL argument gives NULL unless the help says otherwise. The examples of aggregates and \
         windows run over a column `x` that holds 1, 2, 2 and NULL.\n\n## Operators\n\n| Operator | Meaning | Example | Gives |\n|---|---|---|---|\n",
    );
    for [syntax, help, example, value] in catalog::OPERATORS {
        writeln!(page, "| `{}` | {} | `{}` | {value} |", cell(syntax), prose(help), cell(example)).unwrap();
    }
    let mut group = "";
    for function in catalog::functions() {
        if std::mem::replace(&mut group, function.group) != function.group {
            writeln!(page, "\n## {group}\n\n| Function | Meaning | Example | Gives |\n|---|---|---|---|").unwrap();
        }
        let aliases = if function.aliases.is_empty() {
            String::new()
        } else {
            format!(" Also `{}`.", function.aliases.join("`, `"))
        };
        let (example, value) = function.example;
        writeln!(
            page,
            "| `{}` | {}{aliases} | `{}` | `{value}` |",
            function.signature,
            prose(function.help),
            cell(example)
        )
        .unwrap();
    }
    page += "\n## Table functions\n\nThese stand in the `FROM` of a SQL Query step, and can read the sources before them. After a comma or `CROSS JOIN` a row \
             with no elements is left out, and after `LEFT JOIN … ON true` it stays.\n\n| Function | Meaning | Example |\n|---|---|---|\n";
    for [syntax, help, example] in catalog::TABLE_FUNCTIONS {
        writeln!(page, "| `{syntax}` | {} | `{example}` |", prose(help)).unwrap();
    }
    check("docs/functions.md", &page);
}

fn command_pages(words: &[&str], page: &mut String) {
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_tutti")).args(words).arg("-h").output().unwrap();
    let help = String::from_utf8(output.stdout).unwrap();
    let is_shared = |line: &&str| {
        let first = line.split_whitespace().next().unwrap_or_default();
        !words.is_empty() && ["--project", "--env", "--engine", "--format", "-h,"].contains(&first)
    };
    let own = help.lines().filter(|line| !is_shared(line)).map(str::trim_end).collect::<Vec<_>>().join("\n");
    let (title, own) = ([&["tutti"], words].concat().join(" "), own.trim_end_matches("Options:").trim_end());
    writeln!(page, "\n## {title}\n\n```text\n{own}\n```").unwrap();
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    for command in listed.filter_map(|line| line.split_whitespace().next()).filter(|command| *command != "help") {
        command_pages(&[words, &[command]].concat(), page);
    }
}

#[test]
fn the_command_reference_is_current() {
    let mut page = String::from(
        "# Commands\n\nGenerated from `tutti --help` by `scripts/generate`. Every command takes the options of `tutti` itself. \
         [The command line](command-line.md) explains them by task.\n",
    );
    command_pages(&[], &mut page);
    check("docs/commands.md", &page);
}
