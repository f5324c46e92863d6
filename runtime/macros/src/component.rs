//! `#[derive(Component)]`: the constants of `Component`, and how the type enters a registry.

use crate::attributes::{Required, TypeOptions, refuse_on_variant};
use crate::fields::{Fields, mentions};
use crate::library::Library;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Generics, Result, parse_quote};

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let options = TypeOptions::read(&input.attrs)?;
    let library = options.library();
    check_fields(input)?;
    if let Some(lifetime) = input.generics.lifetimes().next() {
        return Err(Error::new_spanned(lifetime, "a component cannot borrow; own the data, or share it with an `Arc`"));
    }

    // A generic type is a component for just those arguments that allow it.
    let mut generics = input.generics.clone();
    if !generics.params.is_empty() {
        generics.make_where_clause().predicates.push(parse_quote!(Self: #library::Send + #library::Sync + 'static));
    }
    let (parameters, arguments, conditions) = generics.split_for_impl();
    let name = &input.ident;
    let constants = constants(&options, &library);
    let mapper = crate::map_entities::component_mapper(input, &library)?;
    let registration = registration(input, generics.clone(), &options, &library);
    Ok(quote! {
        #[automatically_derived]
        impl #parameters #library::Component for #name #arguments #conditions {
            #constants
            #mapper
        }

        #registration
    })
}

/// Refuses what the compiler would accept: options on a field or variant, which would be ignored, and a handle that
/// would expire.
fn check_fields(input: &DeriveInput) -> Result<()> {
    let mut fields = Vec::new();
    match &input.data {
        Data::Struct(data) => fields = Fields::read(&data.fields)?.all,
        Data::Enum(data) => {
            for variant in &data.variants {
                refuse_on_variant(&variant.attrs)?;
                fields.extend(Fields::read(&variant.fields)?.all);
            }
        }
        Data::Union(_) => {}
    }
    let deferred = format_ident!("DeferredEntity");
    if let Some(field) = fields.iter().find(|field| mentions(field.ty.to_token_stream(), &deferred)) {
        let message = "a `DeferredEntity` expires with its tick, so a component should hold an `Entity`; \
                       `commands.spawn_with` and `insert_with` build a component from the real id";
        return Err(Error::new_spanned(&field.ty, message));
    }
    Ok(())
}

fn constants(options: &TypeOptions, library: &Library) -> TokenStream {
    let mut constants = TokenStream::new();
    if options.packed.is_some() {
        constants.extend(quote!(const STORAGE: #library::Storage = #library::Storage::Packed;));
    }
    for (constant, hook) in [(quote!(ON_CREATE), &options.on_create), (quote!(ON_DESTROY), &options.on_destroy)] {
        if let Some(hook) = hook {
            constants.extend(quote! {
                const #constant: #library::Option<#library::ComponentHook<Self>> = #library::Option::Some(#hook);
            });
        }
    }
    if !options.requires.is_empty() {
        let requirements = options.requires.iter().map(|required| match required {
            Required::Default(ty) => quote!(#library::Requirement::of::<#ty>()),
            Required::Typed(ty, value) => quote!(#library::Requirement::with::<#ty>(|| #value)),
            Required::Value(value) => {
                let library = library.at(value);
                quote_spanned!(value.span()=> #library::Requirement::with(|| #value))
            }
        });
        constants.extend(quote!(const REQUIRES: &'static [#library::Requirement] = &[#(#requirements),*];));
    }
    constants
}

fn registration(input: &DeriveInput, mut generics: Generics, options: &TypeOptions, library: &Library) -> TokenStream {
    let name = &input.ident;
    let is_generic = !generics.params.is_empty();
    let is_asked_for = options.name.is_some()
        || [options.hashed, options.unhashed, options.saved, options.unsaved].iter().any(Option::is_some);

    // A type that asks for what it cannot do is an error at that option. But any other component need not be `Clone`,
    // and a generic one can do these things only for some arguments, so they get conditions instead.
    let conditions = &mut generics.make_where_clause().predicates;
    if is_generic || !is_asked_for {
        // The unused lifetime keeps the compiler from refusing a condition that is plainly false.
        conditions.push(parse_quote!(for<'__any> Self: #library::Clone));
    }
    if is_generic && options.hashed.is_some() {
        conditions.push(parse_quote!(Self: #library::StateHash));
    }
    if is_generic && options.saved.is_some() {
        conditions.push(parse_quote!(Self: #library::Savable));
    }

    let mut steps = TokenStream::new();
    let choices = [
        (options.hashed, "hashed"),
        (options.unhashed, "unhashed"),
        (options.saved, "saved"),
        (options.unsaved, "unsaved"),
    ];
    for (span, choice) in choices {
        let Some(span) = span else { continue };
        let choice = syn::Ident::new(choice, span);
        let this = quote_spanned!(span=> Self);
        steps.extend(quote!(let __registered = #library::#choice::<#this>(__registered);));
    }

    let rust_name = name.unraw().to_string();
    let stable_name = options.name.clone().unwrap_or_else(|| quote!(#rust_name));
    let stable_name = quote_spanned!(stable_name.span()=> &(#stable_name));
    let this = quote_spanned!(name.span()=> Self);
    let (parameters, arguments, conditions) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #parameters #library::Register for #name #arguments #conditions {
            #[inline]
            #[track_caller]
            fn register(__registry: &mut #library::Registry) -> #library::Registered<'_, Self> {
                let __registered = __registry.component::<#this>(#stable_name);
                #steps
                __registered
            }
        }
    }
}
