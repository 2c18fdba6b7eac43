//! A snapshot of each crate's public items, so that none is added, changed or removed by accident.
//!
//! `unreachable_pub` makes every `pub` item one that users can name. What macros declare is not seen here: the manual's
//! tables hold the registers, and `verilog-out` the blocks' ports.

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{ImplItem, Item, TraitItem, Visibility};

use super::crates;

fn text(span: Span) -> String {
    let text = span.source_text().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
    text.replace("( ", "(").replace(", )", ")").replace("{ ", "{").replace(", }", "}")
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

fn lines(item: &Item) -> Vec<String> {
    let with = |own: String, members: Vec<String>| [vec![own], members].concat();
    match item {
        Item::Mod(it) if is_public(&it.vis) => vec![format!("mod {}", it.ident)],
        Item::Use(it) if is_public(&it.vis) => vec![format!("use {}", text(it.tree.span()))],
        Item::Fn(it) if is_public(&it.vis) => vec![text(it.sig.span())],
        Item::Const(it) if is_public(&it.vis) => vec![format!("const {}: {}", it.ident, text(it.ty.span()))],
        Item::Type(it) if is_public(&it.vis) => vec![format!("type {} = {}", it.ident, text(it.ty.span()))],
        Item::Struct(it) if is_public(&it.vis) => {
            let fields =
                it.fields.iter().enumerate().filter(|(_, field)| is_public(&field.vis)).map(|(place, field)| {
                    let name = field.ident.as_ref().map_or(place.to_string(), ToString::to_string);
                    format!("{}: {name}: {}", it.ident, text(field.ty.span()))
                });
            with(format!("{}: a struct", it.ident), fields.collect())
        }
        Item::Enum(it) if is_public(&it.vis) => {
            let variants: Vec<_> = it.variants.iter().map(|variant| variant.ident.to_string()).collect();
            vec![format!("{}: an enum of {}", it.ident, variants.join(", "))]
        }
        Item::Trait(it) if is_public(&it.vis) => {
            let members = it.items.iter().filter_map(|member| match member {
                TraitItem::Fn(own) => Some(text(own.sig.span())),
                TraitItem::Const(own) => Some(format!("const {}: {}", own.ident, text(own.ty.span()))),
                TraitItem::Type(own) => Some(format!("type {}: {}", own.ident, text(own.bounds.span()))),
                _ => None,
            });
            with(format!("{}: a trait", it.ident), members.map(|member| format!("{}: {member}", it.ident)).collect())
        }
        Item::Impl(it) => {
            let members = it.items.iter().filter_map(|member| match member {
                ImplItem::Fn(own) if is_public(&own.vis) => Some(text(own.sig.span())),
                ImplItem::Const(own) if is_public(&own.vis) => {
                    Some(format!("const {}: {}", own.ident, text(own.ty.span())))
                }
                _ => None,
            });
            let owner = text(it.self_ty.span());
            members.map(|member| format!("{}: {member}", owner.split('<').next().unwrap())).collect()
        }
        _ => Vec::new(),
    }
}

#[test]
fn the_public_api_is_as_recorded() {
    for (name, modules) in crates() {
        let items = modules.values().flat_map(|source| syn::parse_file(source).unwrap().items);
        let mut lines: Vec<_> = items.flat_map(|item| lines(&item)).collect();
        lines.sort();
        insta::with_settings!({ snapshot_path => "../../api", prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, lines.join("\n"));
        });
    }
}
