//! `#[derive(MapEntities)]`, and the same walk over the fields of a derived component.
//!
//! A macro cannot see which types implement a trait, and most fields hold no entity. So each field goes through a
//! `FieldProbe`, which the compiler resolves to `MapEntities` if the type has that, and to nothing otherwise.

use crate::attributes::TypeOptions;
use crate::fields::{Field, Fields, mentions};
use crate::library::Library;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Data, DeriveInput, Error, Ident, Result, parse_quote};

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let library = TypeOptions::read(&input.attrs)?.library();
    let Some(cases) = cases(input)? else {
        let message = "a union does not know which field it holds; implement `MapEntities` by hand";
        return Err(Error::new(input.ident.span(), message));
    };
    let mut generics = input.generics.clone();
    for parameter in input.generics.type_params().map(|parameter| &parameter.ident) {
        if all_fields(&cases).any(|field| mentions(field.ty.to_token_stream(), parameter)) {
            generics.make_where_clause().predicates.push(parse_quote!(#parameter: #library::MapEntities));
        }
    }
    let walk = walk(&cases, |field @ Field { ty, variable, .. }| {
        // To pass over such a field would be wrong, so it is an error if its type lacks the trait.
        if may_hold_entities(field, input) {
            let library = library.at(ty);
            quote!(<#ty as #library::MapEntities>::map_entities(#variable, __map);)
        } else {
            probe(field, &library)
        }
    });
    let name = &input.ident;
    let (parameters, arguments, conditions) = generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #parameters #library::MapEntities for #name #arguments #conditions {
            fn map_entities(&mut self, __map: #library::EntityMap<'_>) {
                #[allow(unused_imports)]
                use #library::Unmapped as _;
                let __value = self;
                #walk
            }
        }
    })
}

/// The constant that gives a component's mapper. It gives none if a field that may hold an entity cannot be followed,
/// so that a component which is never copied needs nothing of its fields.
pub(crate) fn component_mapper(input: &DeriveInput, library: &Library) -> Result<TokenStream> {
    // A field of a packed struct cannot be borrowed.
    let is_packed = |attribute: &syn::Attribute| {
        attribute.path().is_ident("repr") && mentions(attribute.to_token_stream(), &ident("packed"))
    };
    let Some(cases) = cases(input)?.filter(|_| !input.attrs.iter().any(is_packed)) else { return Ok(quote!()) };
    let needed = all_fields(&cases).filter(|field| may_hold_entities(field, input)).map(|field| &field.ty);
    let walk = walk(&cases, |field| probe(field, library));
    Ok(quote! {
        const ENTITY_MAPPER: #library::Option<#library::EntityMapper<Self>> = {
            #[allow(unused_imports)]
            use #library::Unmapped as _;
            if <#library::FieldProbe<Self>>::IS_MAPPED {
                #library::Option::Some(<#library::FieldProbe<Self>>::map)
            } else if true #(&& <#library::FieldProbe<#needed>>::IS_MAPPED)* {
                #library::Option::Some(|__value, __map| #walk)
            } else {
                #library::Option::None
            }
        };
    })
}

/// The path and the fields of a struct, or of each variant of an enum.
type Cases = Vec<(TokenStream, Fields)>;

/// `None` for a union.
fn cases(input: &DeriveInput) -> Result<Option<Cases>> {
    match &input.data {
        Data::Struct(data) => Ok(Some(vec![(quote!(Self), Fields::read(&data.fields)?)])),
        Data::Enum(data) => {
            let mut cases = Vec::new();
            for variant in &data.variants {
                let name = &variant.ident;
                cases.push((quote!(Self::#name), Fields::read(&variant.fields)?));
            }
            Ok(Some(cases))
        }
        Data::Union(_) => Ok(None),
    }
}

/// `#[heddle(skip)]` leaves a field out of hashes, but its references must still be right.
fn all_fields(cases: &Cases) -> impl Iterator<Item = &Field> {
    cases.iter().flat_map(|(_, fields)| &fields.all)
}

fn ident(name: &str) -> Ident {
    Ident::new(name, Span::call_site())
}

/// Whether the field's type is spelt with `Entity`, or with a parameter that could be that.
fn may_hold_entities(field: &Field, input: &DeriveInput) -> bool {
    let names = |name: &Ident| mentions(field.ty.to_token_stream(), name);
    let is_marker = matches!(&field.ty, syn::Type::Path(ty) if ty.path.segments.last().is_some_and(|last| last.ident == "PhantomData"));
    !is_marker && (names(&ident("Entity")) || input.generics.type_params().any(|parameter| names(&parameter.ident)))
}

fn probe(Field { ty, variable, .. }: &Field, library: &Library) -> TokenStream {
    quote!(<#library::FieldProbe<#ty>>::map(#variable, __map);)
}

/// A `match` on `__value`, a mutable reference, that has `visit` of each field.
fn walk(cases: &Cases, visit: impl Fn(&Field) -> TokenStream) -> TokenStream {
    let mut arms = Vec::new();
    for (path, fields) in cases {
        let bindings = fields.all.iter().map(|Field { member, variable, .. }| quote!(#member: #variable));
        let visits = fields.all.iter().map(&visit);
        arms.push(quote!(#path { #(#bindings,)* } => { #(#visits)* }));
    }
    // A reference to an enum with no variants does not count as empty.
    let subject = if cases.is_empty() { quote!(*__value) } else { quote!(__value) };
    quote!(match #subject { #(#arms)* })
}
