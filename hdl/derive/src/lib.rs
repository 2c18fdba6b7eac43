//! Derives that carry a rust-hdl block's name and doc comments into the Verilog that `weir-export` prints.
//!
//! The export sees a block only as a `&dyn Block`, which tells neither its type nor its comments, and a `Probe` carries
//! nothing but names. So a [`Module`] that is asked to `accept` a probe under the name `///` describes itself instead.
//! Each note is an empty namespace that opens with a key and closes with a text:
//!
//! | Key | Text |
//! |---|---|
//! | `#type` | The type that the module is named after, as `std::any::type_name` gives it |
//! | `#suffix` | What ends the module's name, in place of the type's arguments |
//! | `#doc` | The block's doc comment |
//! | `field`, `field$member` | That field's doc comment |

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, Data, DeriveInput, Expr, Field, GenericArgument, Ident, PathArguments, Type, parse_macro_input};

/// Takes the place of `LogicBlock`. The block's module is named after its type, and carries its doc comment and those of
/// its ports.
///
/// - `#[module(suffix = |block| ..)]` tells apart the modules that one type yields, such as memories by their size.
/// - `#[module(named_after = Type)]` takes the name of another type.
#[proc_macro_derive(Module, attributes(module))]
pub fn derive_module(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    module(&parse_macro_input!(input)).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Stands beside `LogicInterface` or `LogicStruct`, so that a [`Module`]'s port of this type carries the doc comments of
/// its fields too.
#[proc_macro_derive(FieldDocs)]
pub fn derive_field_docs(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    field_docs(&parse_macro_input!(input)).unwrap_or_else(syn::Error::into_compile_error).into()
}

fn module(input: &DeriveInput) -> syn::Result<TokenStream> {
    let (name, (parameters, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    let (fields, notes) = (fields(input)?, notes(input)?);
    let fields: Vec<_> = fields.iter().map(|(name, _)| name).collect();
    Ok(quote! {
        impl #parameters ::rust_hdl_core::block::Block for #name #arguments #bounds {
            fn connect_all(&mut self) {
                ::rust_hdl_core::logic::Logic::connect(self);
                #(self.#fields.connect_all();)*
            }

            fn update_all(&mut self) {
                ::rust_hdl_core::logic::Logic::update(self);
                #(self.#fields.update_all();)*
            }

            fn has_changed(&self) -> bool {
                false #(|| self.#fields.has_changed())*
            }

            fn accept(&self, name: &str, probe: &mut dyn ::rust_hdl_core::probe::Probe) {
                if name == "///" {
                    #notes
                    return;
                }
                probe.visit_start_scope(name, self);
                #(self.#fields.accept(stringify!(#fields), probe);)*
                probe.visit_end_scope(name, self);
            }
        }
    })
}

/// The statements that give `probe` a block's notes.
fn notes(input: &DeriveInput) -> syn::Result<TokenStream> {
    let (mut named_after, mut suffix) = (quote!(Self), None);
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("module")) {
        attribute.parse_nested_meta(|option| {
            if option.path.is_ident("named_after") {
                named_after = option.value()?.parse::<Type>()?.into_token_stream();
            } else if option.path.is_ident("suffix") {
                let of: Expr = option.value()?.parse()?;
                suffix = Some(quote!(let suffix: fn(&Self) -> _ = #of; note("#suffix", &suffix(self).to_string());));
            } else {
                return Err(option.error("a module's options are `suffix` and `named_after`"));
            }
            Ok(())
        })?;
    }
    let own_doc = doc(&input.attrs);
    let fields = fields(input)?.into_iter().map(|(name, field)| {
        let (doc, kind) = (doc(&field.attrs), carried(&field.ty));
        quote!((stringify!(#name), #doc, <#kind>::FIELD_DOCS))
    });
    Ok(quote! {
        // The constant that `FieldDocs` derives is inherent, so it comes before this one.
        trait Undocumented {
            const FIELD_DOCS: &'static [(&'static str, &'static str)] = &[];
        }
        impl<Any> Undocumented for Any {}

        let mut note = |key: &str, text: &str| {
            probe.visit_start_namespace(key, self);
            probe.visit_end_namespace(text, self);
        };
        note("#type", ::std::any::type_name::<#named_after>());
        note("#doc", #own_doc);
        #suffix
        for (field, doc, members) in [#(#fields),*] {
            note(field, doc);
            for (member, doc) in members {
                note(&[field, *member].join("$"), doc);
            }
        }
    })
}

fn field_docs(input: &DeriveInput) -> syn::Result<TokenStream> {
    let (name, (parameters, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    let (names, docs): (Vec<_>, Vec<_>) = fields(input)?.iter().map(|(name, field)| (*name, doc(&field.attrs))).unzip();
    Ok(quote! {
        impl #parameters #name #arguments #bounds {
            #[doc(hidden)]
            #[allow(dead_code)]
            pub const FIELD_DOCS: &'static [(&'static str, &'static str)] = &[#((stringify!(#names), #docs)),*];
        }
    })
}

/// The fields that are hardware. As in rust-hdl, one whose name begins with `_` is not.
fn fields(input: &DeriveInput) -> syn::Result<Vec<(&Ident, &Field)>> {
    match &input.data {
        Data::Struct(data) if data.fields.iter().all(|field| field.ident.is_some()) => {
            let named = data.fields.iter().filter_map(|field| Some((field.ident.as_ref()?, field)));
            Ok(named.filter(|(name, _)| !name.to_string().starts_with('_')).collect())
        }
        _ => Err(syn::Error::new(input.ident.span(), "this derive needs a struct with named fields")),
    }
}

/// An expression for the doc comment among `attributes`.
fn doc(attributes: &[Attribute]) -> TokenStream {
    let docs = attributes.iter().filter(|attribute| attribute.path().is_ident("doc"));
    let lines = docs.filter_map(|attribute| Some(&attribute.meta.require_name_value().ok()?.value));
    quote!(concat!(#(#lines, "\n"),*))
}

/// The type within any arrays, `Vec`s and `Signal`s.
fn carried(kind: &Type) -> &Type {
    let inner = match kind {
        Type::Group(group) => Some(&*group.elem),
        Type::Array(array) => Some(&*array.elem),
        Type::Path(path) => path.path.segments.last().and_then(|last| match &last.arguments {
            PathArguments::AngleBracketed(within) if last.ident == "Vec" || last.ident == "Signal" => {
                if let GenericArgument::Type(inner) = within.args.last()? {
                    Some(inner)
                } else {
                    None
                }
            }
            _ => None,
        }),
        _ => None,
    };
    inner.map_or(kind, carried)
}
