//! The derives of [`heddle-ecs`](https://docs.rs/heddle-ecs), which exports and documents them.
//!
//! A derive writes only safe implementations of public traits, which a user could also write by hand. It names
//! everything, the standard library included, through `heddle_ecs::__private`, so it does not depend on what is in scope.

mod attributes;
mod bundle;
mod component;
mod composite;
mod fields;
mod library;
mod map_entities;
mod state_hash;

use proc_macro::TokenStream;
use syn::DeriveInput;

/// Implements `Component`, and `Register` so that `registry.add::<T>()` takes the type.
#[proc_macro_derive(Component, attributes(heddle))]
pub fn derive_component(input: TokenStream) -> TokenStream {
    expand(input, component::derive)
}

/// Implements `Bundle` for a struct whose fields are components or bundles.
#[proc_macro_derive(Bundle, attributes(heddle))]
pub fn derive_bundle(input: TokenStream) -> TokenStream {
    expand(input, bundle::derive)
}

/// Implements `MapEntities` from those fields of a struct or enum whose types implement it.
#[proc_macro_derive(MapEntities, attributes(heddle))]
pub fn derive_map_entities(input: TokenStream) -> TokenStream {
    expand(input, map_entities::derive)
}

/// Makes a struct whose fields are query terms a `QueryData`, and an argument of row systems.
#[proc_macro_derive(QueryData, attributes(heddle))]
pub fn derive_query_data(input: TokenStream) -> TokenStream {
    expand(input, composite::derive_query_data)
}

/// Makes a struct whose fields are system parameters a `SystemParam`.
#[proc_macro_derive(SystemParam, attributes(heddle))]
pub fn derive_system_param(input: TokenStream) -> TokenStream {
    expand(input, composite::derive_system_param)
}

/// Implements `StateHash` from the fields of a struct or enum, in the order they are declared.
#[proc_macro_derive(StateHash, attributes(heddle))]
pub fn derive_state_hash(input: TokenStream) -> TokenStream {
    expand(input, state_hash::derive)
}

fn expand(input: TokenStream, derive: fn(&DeriveInput) -> syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    let output = syn::parse(input).and_then(|input| derive(&input));
    output.unwrap_or_else(syn::Error::into_compile_error).into()
}
