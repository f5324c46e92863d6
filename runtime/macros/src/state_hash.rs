//! `#[derive(StateHash)]`: the same bytes as `state_hash!` writes when it lists everything in declaration order.

use crate::attributes::{TypeOptions, refuse_on_variant};
use crate::fields::{Field, Fields, mentions};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Data, DeriveInput, Error, Result, parse_quote};

/// A struct, or one variant of an enum.
struct Case {
    path: TokenStream,
    /// A variant's place in its enum.
    place: Option<u32>,
    fields: Fields,
}

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let library = TypeOptions::read(&input.attrs)?.library();
    let cases = cases(input)?;

    // The conditions are on parameters rather than on the fields' types, which may hold the type itself.
    let mut generics = input.generics.clone();
    for parameter in input.generics.type_params().map(|parameter| &parameter.ident) {
        let mut fields = cases.iter().flat_map(|case| case.fields.used());
        if fields.any(|field| mentions(field.ty.to_token_stream(), parameter)) {
            generics.make_where_clause().predicates.push(parse_quote!(#parameter: #library::StateHash));
        }
    }

    let mut arms = Vec::new();
    for Case { path, place, fields } in &cases {
        let pattern = fields.pattern();
        let place = place.map(|place| quote!(__hasher.write(&#place);));
        let writes = fields.used().map(|Field { ty, variable, .. }| quote!(__hasher.write::<#ty>(#variable);));
        arms.push(quote!(#path #pattern => { #place #(#writes)* }));
    }
    // A reference to an enum with no variants does not count as empty.
    let subject = if cases.is_empty() { quote!(*self) } else { quote!(self) };
    let name = &input.ident;
    let (parameters, arguments, conditions) = generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #parameters #library::StateHash for #name #arguments #conditions {
            #[inline]
            fn hash_state(&self, __hasher: &mut #library::StateHasher) {
                match #subject { #(#arms)* }
            }
        }
    })
}

fn cases(input: &DeriveInput) -> Result<Vec<Case>> {
    match &input.data {
        Data::Struct(data) => Ok(vec![Case { path: quote!(Self), place: None, fields: Fields::read(&data.fields)? }]),
        Data::Enum(data) => {
            let mut cases = Vec::new();
            for (place, variant) in (0..).zip(&data.variants) {
                refuse_on_variant(&variant.attrs)?;
                let name = &variant.ident;
                cases.push(Case {
                    path: quote!(Self::#name),
                    place: Some(place),
                    fields: Fields::read(&variant.fields)?,
                });
            }
            Ok(cases)
        }
        Data::Union(_) => {
            let message = "a union does not know which field it holds; implement `StateHash` by hand";
            Err(Error::new(input.ident.span(), message))
        }
    }
}
