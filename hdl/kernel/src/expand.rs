//! Spells a kernel out in what `#[hdl_gen]` takes.

use std::collections::{BTreeSet, HashMap};

use proc_macro::{Delimiter, Group, TokenStream, TokenTree};

use crate::parse;

type Aliases = HashMap<String, TokenStream>;

/// The statements without their `let`s and functions.
pub(crate) fn body(body: TokenStream) -> TokenStream {
    let whole = outline(body.clone());
    let (mut tokens, mut aliases) = (body.into_iter(), Aliases::new());
    let (mut done, mut pending) = (TokenStream::new(), Vec::new());
    while let Some(token) = tokens.next() {
        if !is(Some(&token), "let") {
            pending.push(token);
            continue;
        }
        done.extend(spell_out(&std::mem::take(&mut pending), &aliases));
        let statement: Vec<_> = tokens.by_ref().take_while(|token| !is(Some(token), ";")).collect();
        let [name, _equals, value @ ..] = statement.as_slice() else { panic!("a `let` needs a value") };
        let value = spell_out(value, &aliases);
        check_alias(&outline(value.clone()), &whole);
        aliases.insert(name.to_string(), value);
    }
    done.extend(spell_out(&pending, &aliases));
    done
}

/// An alias is read where it is used, so it must be of a signal that stands still while the kernel runs.
fn check_alias(value: &str, kernel: &str) {
    let is_path = |text: &str| text.chars().all(|letter| letter.is_alphanumeric() || "._".contains(letter));
    let signal = match value.split_once(".val()") {
        Some((signal, fields)) if is_path(signal) && is_path(fields) => signal,
        _ => panic!("`let` names a signal or a field of one, and `{value}` needs a `Local`"),
    };
    assert!(!kernel.contains(&format!("{signal}.next")), "`let` cannot name `{signal}`, which the kernel writes");
}

/// The text without spaces and subscripts.
fn outline(tokens: TokenStream) -> String {
    let text = |token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket => String::new(),
        TokenTree::Group(group) => format!("({})", outline(group.stream())),
        other => other.to_string(),
    };
    tokens.into_iter().map(text).collect()
}

fn spell_out(tokens: &[TokenTree], aliases: &Aliases) -> TokenStream {
    let (mut output, mut at) = (TokenStream::new(), 0);
    while let Some(token) = tokens.get(at) {
        let (before, after) = (tokens[..at].last(), tokens.get(at + 1));
        match token {
            TokenTree::Ident(_) if is(before, ".") || is(before, ":") => output.extend([token.clone()]),
            // The arguments of `dff_setup!` and `clock!` are fields.
            TokenTree::Ident(_) if is(after, "!") && !is(Some(token), "if") && !is(tokens.get(at + 2), "=") => {
                output.extend(tokens[at..at + 3].iter().cloned());
                at += 2;
            }
            TokenTree::Ident(name) if matches!(name.to_string().as_str(), "swap_bytes" | "placed_at") => {
                let end = (at..tokens.len()).find(|&end| is(tokens.get(end), ">")).expect("the call has its width");
                let TokenTree::Group(arguments) = &tokens[end + 1] else { panic!("`{name}` is only called") };
                let width: TokenStream = tokens[at + 4..end].iter().cloned().collect();
                output.extend(call(&name.to_string(), &width, &within(arguments), aliases));
                at = end + 1;
            }
            TokenTree::Ident(name) if !is(after, ":") && aliases.contains_key(&name.to_string()) => {
                output.extend(aliases[&name.to_string()].clone());
            }
            TokenTree::Group(group) => {
                output.extend([TokenTree::from(Group::new(group.delimiter(), spell_out(&within(group), aliases)))]);
            }
            _ => output.extend([token.clone()]),
        }
        at += 1;
    }
    output
}

/// The slices and shifts that one of the two functions stands for.
fn call(name: &str, width: &TokenStream, arguments: &[TokenTree], aliases: &Aliases) -> TokenStream {
    let arguments = arguments.split_last().filter(|(last, _)| is(Some(last), ",")).map_or(arguments, |(_, rest)| rest);
    if name == "placed_at" {
        let comma = arguments.iter().rposition(|token| is(Some(token), ",")).expect("`placed_at` takes an offset");
        let (value, offset) = (spell_out(&arguments[..comma], aliases), spell_out(&arguments[comma + 1..], aliases));
        return parse(&format!("(({value}).get_bits::<{width}>(0) << ({offset}).to_bits::<16>())"));
    }
    let width: usize = width.to_string().parse().expect("the width of `swap_bytes` is a literal");
    let value = spell_out(arguments, aliases);
    let byte = |low| format!("(({value}).get_bits::<8>({low}).get_bits::<{width}>(0) << {})", width - 8 - low);
    parse(&format!("({})", (0..width).step_by(8).map(byte).collect::<Vec<_>>().join(" | ")))
}

/// The paths that end in a name in capitals.
pub(crate) fn constants(tokens: TokenStream) -> BTreeSet<String> {
    let (mut found, mut path) = (BTreeSet::new(), String::new());
    for token in tokens {
        let text = token.to_string();
        match token {
            TokenTree::Ident(_) => {
                path = if path.ends_with("::") { path + &text } else { text.clone() };
                if text.starts_with(char::is_uppercase) && !text.contains(char::is_lowercase) {
                    found.insert(path.clone());
                }
                continue;
            }
            TokenTree::Punct(_) if text == ":" => {
                path.push(':');
                continue;
            }
            TokenTree::Group(group) => found.extend(constants(group.stream())),
            _ => {}
        }
        path.clear();
    }
    found
}

fn within(group: &Group) -> Vec<TokenTree> {
    group.stream().into_iter().collect()
}

fn is(token: Option<&TokenTree>, text: &str) -> bool {
    token.is_some_and(|token| !matches!(token, TokenTree::Group(_)) && token.to_string() == text)
}
