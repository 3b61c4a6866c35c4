//! Files that are made from the code. `scripts/generate` rewrites them; otherwise a stale one fails its test.

use std::fmt::Write;

use serde_json::Value;
use tutti_api::{Api, Example, ExampleItem, ExampleKind, ListSteps, StepInfo};
use tutti_sql::catalog;

use crate::support::repository;

fn is_generating() -> bool {
    std::env::var_os("TUTTI_GENERATE").is_some()
}

fn check(path: &str, fresh: &str) {
    let file = repository().join(path);
    if is_generating() {
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(&file, fresh).unwrap();
    }
    assert!(std::fs::read_to_string(&file).is_ok_and(|text| text == fresh), "{path} is stale: run scripts/generate");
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

/// Help links to pages from `docs`, and a step's page lies one folder below.
fn from_below(text: &str) -> String {
    text.replace("](", "](../").replace("](../http", "](http").replace("](../#", "](#")
}

fn item_text(item: &ExampleItem, out: &mut String) {
    writeln!(out, "\n{}:\n", item.caption).unwrap();
    if let Some(text) = &item.text {
        let language = match item.kind {
            ExampleKind::Job => "yaml",
            ExampleKind::Collection | ExampleKind::Reply => "json",
            _ => "text",
        };
        writeln!(out, "```{language}\n{text}```").unwrap();
        return;
    }
    writeln!(out, "| {} |\n|{}", item.columns.join(" | "), "---|".repeat(item.columns.len())).unwrap();
    for row in &item.rows {
        writeln!(out, "| {} |", Vec::from_iter(row.iter().map(String::as_str).map(prose)).join(" | ")).unwrap();
    }
}

fn example_text(example: &Example, out: &mut String) {
    for (index, run) in example.runs.iter().enumerate() {
        let title = if index == 0 { "## Example" } else { "### The next run" };
        writeln!(out, "\n{title}\n\n{}", run.about).unwrap();
        if !run.given.is_empty() {
            out.push_str("\n**Input**\n");
        }
        for item in &run.given {
            item_text(item, out);
        }
        if index == 0 {
            writeln!(out, "\n**Steps**\n\n```yaml\n{}```", example.steps).unwrap();
        }
        out.push_str("\n**Result**\n");
        for item in &run.gives {
            item_text(item, out);
        }
    }
}

fn step_page(step: &StepInfo) -> String {
    let description = from_below(step.schema["description"].as_str().unwrap());
    let (summary, rules) = description.split_once("\n\n").unwrap_or((description.as_str(), ""));
    let inputs = match (step.inputs.min, step.inputs.max) {
        (0, Some(0)) => "no input".to_owned(),
        (1, Some(1)) => "1 input".to_owned(),
        (0, Some(1)) => "1 input or none".to_owned(),
        (0, None) => "any number of inputs".to_owned(),
        (least, None) => format!("{least} or more inputs"),
        (least, Some(most)) if least == most => format!("{least} inputs"),
        (least, Some(most)) => format!("{least} to {most} inputs"),
    };
    let aliases = match &step.aliases[..] {
        [] => String::new(),
        aliases => format!(" (or `{}`)", aliases.join("`, `")),
    };
    let mut page =
        format!("# {}\n\n{summary}\n\nIts type is `{}`{aliases}, and it takes {inputs}.\n", step.label, step.step_type);
    example_text(&step.example, &mut page);
    if !rules.is_empty() {
        writeln!(page, "\n## How it works\n\n{rules}").unwrap();
    }
    if step.schema["properties"].is_object() {
        let mut rows = String::new();
        setting_rows(&step.schema, "", &mut rows);
        page += "\n## Settings\n\n| Setting | Kind | Default | Meaning |\n|---|---|---|---|\n";
        page += &from_below(&rows);
    }
    page += "\n[Jobs](../jobs.md) describes the keys that every step takes, and [Steps](../steps.md) lists the other steps. \
             `scripts/generate` writes this page from the step's code and its example.\n";
    page
}

#[test]
fn the_step_reference_is_current() {
    let mut index = String::from(
        "# Steps\n\nA job is made of steps. Each step's page has an example, the step's rules and its settings. The tests run every \
         example.\n\nEvery step runs on every platform, except the machine learning steps, which need Spark. [Jobs](jobs.md) describes \
         the keys that every step takes, and [Platforms](platforms.md) says what a write guarantees.\n\nSome types have other names, \
         such as the names from ELTMaestro, which the step's page lists. Those names work too, and a job keeps the name that it was \
         saved with.\n\n`scripts/generate` writes these pages from the steps' code.\n",
    );
    let mut category = String::new();
    let mut pages = Vec::new();
    for step in Api::new(|_| {}).list_steps(ListSteps { platform: None }).unwrap() {
        if std::mem::replace(&mut category, step.category.clone()) != step.category {
            writeln!(index, "\n## {category}\n\n| Step | Type | What it does |\n|---|---|---|").unwrap();
        }
        let name = format!("{}.md", step.step_type.to_lowercase().replace('_', "-"));
        let summary = cell(&step.summary.replace('\n', " "));
        writeln!(index, "| [{}](steps/{name}) | `{}` | {summary} |", step.label, step.step_type).unwrap();
        check(&format!("docs/steps/{name}"), &step_page(&step));
        pages.push(name);
    }
    check("docs/steps.md", &index);
    for entry in repository().join("docs/steps").read_dir().unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if !pages.contains(&name) {
            assert!(is_generating(), "docs/steps/{name} is the page of no step: run scripts/generate");
            std::fs::remove_file(entry.path()).unwrap();
        }
    }
}

#[test]
fn the_function_reference_is_current() {
    let mut page = String::from(
        "# Functions\n\nUse these operators and functions in any expression. Each gives the same result on every platform, and the tests \
         run every example on each platform. [Expressions](expressions.md) has the general rules. `scripts/generate` writes this page \
         from the function catalog.\n\n\
         In a signature, `?` marks an optional parameter and `...` marks a parameter that can be repeated. `same` stands for the type \
         of the other arguments, and a `literal` must be a constant that is written in the call. A function returns NULL when an \
         argument is NULL, unless its description says otherwise. The examples of aggregate and window functions run over a column \
         `x` that holds 1, 2, 2 and NULL.\n\n## Operators\n\n| Operator | Meaning | Example | Gives |\n|---|---|---|---|\n",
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
    page += "\n## Table functions\n\nUse a table function in the `FROM` clause of a SQL Query step. It can read the columns of the tables before it. \
             After a comma or `CROSS JOIN`, a row for which the function returns nothing is left out. After `LEFT JOIN … ON true`, \
             that row is kept.\n\n| Function | Meaning | Example |\n|---|---|---|\n";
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
        "# Commands\n\nThis page lists every command with its options. Each command also takes the options that are listed under `tutti`. \
         [The command line](command-line.md) explains the commands by task. `scripts/generate` writes this page from `tutti --help`.\n",
    );
    command_pages(&[], &mut page);
    check("docs/commands.md", &page);
}
