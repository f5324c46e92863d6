//! `#[derive(Bundle)]`: a struct is made of the tuple of its fields.

use crate::attributes::TypeOptions;
use crate::fields::Fields;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{DeriveInput, Error, Result, parse_quote};

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let library = TypeOptions::read_for("Bundle", &input.attrs)?.library();
    let fields = Fields::of_struct(input, "Bundle", "its types are always the same; an enum can be one `Component`")?;
    if let Some(lifetime) = input.generics.lifetimes().next() {
        return Err(Error::new_spanned(lifetime, "a bundle owns its components, so it cannot have a lifetime"));
    }

    let mut generics = input.generics.clone();
    fields.add_tuple_parameter(&mut generics, &library);
    let conditions = &mut generics.make_where_clause().predicates;
    conditions.push(parse_quote!(__Fields: #library::BundleParts));
    conditions.push(parse_quote!(Self: #library::Send + #library::Sync + 'static));
    let (parameters, _, conditions) = generics.split_for_impl();
    let (_, arguments, _) = input.generics.split_for_impl();

    let name = &input.ident;
    let tuple = fields.tuple_of_types();
    let variables = fields.tuple_of_variables();
    let pattern = fields.pattern();
    let values = fields.initialisers(&library, |field| field.variable.to_token_stream());
    let checks = fields.checks(&input.generics, &library, "check_bundle");
    Ok(quote! {
        #[automatically_derived]
        impl #parameters #library::Bundle for #name #arguments #conditions {
            type Parts = __Fields;

            #[inline(always)]
            fn into_parts(self) -> __Fields {
                let Self #pattern = self;
                <#tuple as #library::Same>::wrap(#variables)
            }

            #[inline(always)]
            fn from_parts(__parts: __Fields) -> Self {
                let #variables = <#tuple as #library::Same>::unwrap(__parts);
                Self { #values }
            }
        }

        #checks
    })
}
