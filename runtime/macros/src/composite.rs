//! `#[derive(QueryData)]` and `#[derive(SystemParam)]`: a struct of borrows that is made of the tuple of its fields.

use crate::attributes::TypeOptions;
use crate::fields::{Field, Fields};
use crate::library::Library;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, GenericParam, Generics, Ident, Lifetime, Result, parse_quote};

pub(crate) fn derive_system_param(input: &DeriveInput) -> Result<TokenStream> {
    let param = Composite::read(input, "SystemParam", "a system gets all of its parameters")?;
    let mut output = param.fields.checks(&param.generics, &param.library, "check_system_param");
    output.extend(param.impl_from_fields());
    output.extend(param.impl_param_fields());
    Ok(output)
}

pub(crate) fn derive_query_data(input: &DeriveInput) -> Result<TokenStream> {
    let query = Composite::read(input, "QueryData", "for a component that may be absent, use an `Option` field")?;
    let library = &query.library;
    let mut items = query.fields.checks(&query.generics, library, "check_query_data");
    items.extend(query.impl_from_fields());
    items.extend(query.impl_param_fields());

    // A query that is only looked at lends `&T` for each `&mut T`. So a struct that writes needs a twin that does not.
    // Only the compiler knows whether a field writes, so every struct that borrows gets one.
    let mut read_only = quote!(Self);
    if let Some(parameter) = input.generics.lifetimes().next() {
        let twin =
            Composite { name: format_ident!("{}ReadOnly", query.name, span = Span::call_site()), ..query.clone() };
        items.extend(twin.define_as_twin(input, &parameter.lifetime));
        items.extend(twin.impl_query_fields(quote!(<__Fields as #library::QueryData>::ReadOnly), quote!(Self)));
        let name = &twin.name;
        let (_, arguments, _) = query.generics.split_for_impl();
        read_only = quote!(<__Fields as #library::QueryData>::IfReadOnly<Self, #name #arguments>);
    }
    items.extend(query.impl_query_fields(quote!(__Fields), read_only));
    // The block keeps the twin's name out of the user's module.
    Ok(quote!(const _: () = { #items };))
}

#[derive(Clone)]
struct Composite {
    name: Ident,
    generics: Generics,
    fields: Fields,
    library: Library,
}

impl Composite {
    fn read(input: &DeriveInput, derive: &str, hint: &str) -> Result<Self> {
        let library = TypeOptions::read_for(derive, &input.attrs)?.library();
        let fields = Fields::of_struct(input, derive, hint)?;
        // The struct must be able to borrow for any time, so its type parameters must outlive them all.
        let mut generics = input.generics.clone();
        for parameter in input.generics.type_params().map(|parameter| &parameter.ident) {
            generics.make_where_clause().predicates.push(parse_quote!(#parameter: 'static));
        }
        Ok(Self { name: input.ident.clone(), generics, fields, library })
    }

    /// The struct, with each of its lifetimes as `'__w`.
    fn item(&self) -> TokenStream {
        let arguments = self.generics.params.iter().map(|parameter| match parameter {
            GenericParam::Lifetime(_) => quote!('__w),
            GenericParam::Type(parameter) => parameter.ident.to_token_stream(),
            GenericParam::Const(parameter) => parameter.ident.to_token_stream(),
        });
        let name = &self.name;
        quote!(#name<#(#arguments),*>)
    }

    /// An `impl` of `implemented` for the struct. `generics` are the struct's own, with any additions.
    fn implement(&self, generics: &Generics, implemented: TokenStream, items: TokenStream) -> TokenStream {
        let name = &self.name;
        let (parameters, _, conditions) = generics.split_for_impl();
        let (_, arguments, _) = self.generics.split_for_impl();
        quote! {
            #[automatically_derived]
            impl #parameters #implemented for #name #arguments #conditions { #items }
        }
    }

    /// Each field takes whatever converts into it, since a query yields `Has<T>` as a `bool`.
    fn impl_from_fields(&self) -> TokenStream {
        let library = &self.library;
        let source = |field: &Field| format_ident!("__Source{}", field.variable.to_string().replace("__field", ""));
        let mut generics = self.generics.clone();
        for field in self.fields.used() {
            let source = source(field);
            let ty = &field.ty;
            generics.params.push(parse_quote!(#source: #library::Into<#ty>));
        }
        let sources = self.fields.tuple(|field| source(field).to_token_stream());
        let variables = self.fields.tuple_of_variables();
        let values =
            self.fields.initialisers(library, |Field { variable, .. }| quote!(#library::Into::into(#variable)));
        let items = quote! {
            #[inline(always)]
            fn from_fields(#variables: #sources) -> Self {
                Self { #values }
            }
        };
        self.implement(&generics, quote!(#library::FromFields<#sources>), items)
    }

    fn impl_param_fields(&self) -> TokenStream {
        let library = &self.library;
        let mut generics = self.generics.clone();
        self.fields.add_tuple_parameter(&mut generics, library);
        let item = self.item();
        let items = quote! {
            type Fields = __Fields;
            type Item<'__w> = #item;
        };
        self.implement(&generics, quote!(#library::ParamFields), items)
    }

    fn impl_query_fields(&self, fields: TokenStream, read_only: TokenStream) -> TokenStream {
        let library = &self.library;
        let item = self.item();
        let mut generics = self.generics.clone();
        self.fields.add_tuple_parameter(&mut generics, library);
        generics.make_where_clause().predicates.push(parse_quote!(__Fields: #library::QueryData));
        let items = quote! {
            type Fields = #fields;
            type Item<'__w> = #item;
            type ReadOnly = #read_only;
        };
        self.implement(&generics, quote!(#library::QueryFields), items)
    }

    /// Defines a struct with the fields of `original`, each as what a query that only looks yields for `lifetime`.
    fn define_as_twin(&self, original: &DeriveInput, lifetime: &Lifetime) -> TokenStream {
        let field_type = |Field { ty, is_skipped, .. }: &Field| {
            if *is_skipped {
                return ty.to_token_stream();
            }
            let library = self.library.at(ty);
            quote_spanned!(ty.span()=> <<#ty as #library::QueryData>::ReadOnly as #library::QueryData>::Item<#lifetime>)
        };
        let visibility = &original.vis;
        let name = &self.name;
        let parameters = &self.generics.params;
        let conditions = &self.generics.where_clause;
        let visibilities = self.fields.all.iter().map(|field| &field.visibility);
        let members = self.fields.all.iter().map(|field| &field.member);
        let types = self.fields.all.iter().map(field_type);

        // The compiler looks at a struct's last field wherever the struct is named. A last field of `()` keeps it from
        // repeating the error of a wrong field in all those places.
        let is_tuple = matches!(&original.data, Data::Struct(data) if matches!(data.fields, syn::Fields::Unnamed(_)));
        let (last, body) = if is_tuple {
            let last = syn::Index::from(self.fields.all.len()).to_token_stream();
            (last, quote!((#(#visibilities #types,)* ()) #conditions;))
        } else {
            (quote!(__last), quote!(#conditions { #(#visibilities #members: #types,)* __last: () }))
        };

        let library = &self.library;
        let tuple = self.fields.tuple(field_type);
        let variables = self.fields.tuple_of_variables();
        let values = self.fields.initialisers(library, |field| field.variable.to_token_stream());
        let from_fields = quote! {
            #[inline(always)]
            fn from_fields(#variables: #tuple) -> Self {
                Self { #values #last: () }
            }
        };
        let from_fields = self.implement(&self.generics, quote!(#library::FromFields<#tuple>), from_fields);
        quote! {
            #[allow(dead_code)]
            #visibility struct #name<#parameters> #body
            #from_fields
        }
    }
}
