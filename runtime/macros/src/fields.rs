//! The fields of a struct, and the tuple that it is made of.

use crate::attributes::is_skipped;
use crate::library::Library;
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Data, DeriveInput, Error, Generics, Ident, Member, Result, Type, Visibility, parse_quote};

/// The longest tuple for which the library implements its traits.
const LONGEST_TUPLE: usize = 12;

#[derive(Clone)]
pub(crate) struct Field {
    pub(crate) visibility: Visibility,
    pub(crate) member: Member,
    pub(crate) ty: Type,
    /// The name of a local variable for its value.
    pub(crate) variable: Ident,
    pub(crate) is_skipped: bool,
}

/// The fields of a struct or a variant, in the order they are declared.
#[derive(Clone)]
pub(crate) struct Fields {
    pub(crate) all: Vec<Field>,
}

impl Fields {
    pub(crate) fn read(fields: &syn::Fields) -> Result<Self> {
        let mut all = Vec::new();
        for (index, (field, member)) in fields.iter().zip(fields.members()).enumerate() {
            all.push(Field {
                visibility: field.vis.clone(),
                member,
                ty: field.ty.clone(),
                variable: format_ident!("__field{index}", span = Span::mixed_site()),
                is_skipped: is_skipped(&field.attrs)?,
            });
        }
        Ok(Self { all })
    }

    /// The fields of a type that must be a struct. `hint` is added to the error if it is not.
    pub(crate) fn of_struct(input: &DeriveInput, derive: &str, hint: &str) -> Result<Self> {
        match &input.data {
            Data::Struct(data) => Self::read(&data.fields),
            _ => Err(Error::new(input.ident.span(), format!("`{derive}` can be derived only for a struct: {hint}"))),
        }
    }

    /// Those without `#[heddle(skip)]`.
    pub(crate) fn used(&self) -> impl Iterator<Item = &Field> {
        self.all.iter().filter(|field| !field.is_skipped)
    }

    /// A tuple with `member` of each used field. Types, values and patterns all nest alike where there are many.
    pub(crate) fn tuple(&self, member: impl Fn(&Field) -> TokenStream) -> TokenStream {
        let mut members: Vec<_> = self.used().map(member).collect();
        while members.len() > LONGEST_TUPLE {
            members = members.chunks(LONGEST_TUPLE).map(|chunk| quote!((#(#chunk,)*))).collect();
        }
        quote!((#(#members,)*))
    }

    pub(crate) fn tuple_of_types(&self) -> TokenStream {
        self.tuple(|field| field.ty.to_token_stream())
    }

    pub(crate) fn tuple_of_variables(&self) -> TokenStream {
        self.tuple(|field| field.variable.to_token_stream())
    }

    /// The inside of `Self { .. }`, with `value` of each used field, and the default of each skipped one.
    pub(crate) fn initialisers(&self, library: &Library, value: impl Fn(&Field) -> TokenStream) -> TokenStream {
        let mut values = Vec::new();
        for field in &self.all {
            let member = &field.member;
            if field.is_skipped {
                let library = library.at(&field.ty);
                let ty = &field.ty;
                values.push(quote!(#member: <#ty as #library::Default>::default()));
            } else {
                let value = value(field);
                values.push(quote!(#member: #value));
            }
        }
        quote!(#(#values,)*)
    }

    /// A pattern `{ .. }` that binds each used field to its variable.
    pub(crate) fn pattern(&self) -> TokenStream {
        let bindings = self.used().map(|Field { member, variable, .. }| quote!(#member: #variable));
        quote!({ #(#bindings,)* .. })
    }

    /// Adds a parameter `__Fields` to `generics`, which can only be the tuple of the fields' types.
    ///
    /// An associated type of a public struct may not name a private type, but it may be such a parameter. So a struct
    /// can keep the types of its fields private.
    pub(crate) fn add_tuple_parameter(&self, generics: &mut Generics, library: &Library) {
        let tuple = self.tuple_of_types();
        generics.params.push(parse_quote!(__Fields));
        generics.make_where_clause().predicates.push(parse_quote!(#tuple: #library::Same<As = __Fields>));
    }

    /// A function that compiles only if each field's type passes `check`, a generic function of the library.
    ///
    /// Without it, a wrong field would be reported only where the struct is used. That still holds for a field whose
    /// type depends on a parameter, since it may be right for some arguments.
    pub(crate) fn checks(&self, generics: &Generics, library: &Library, check: &str) -> TokenStream {
        let check = Ident::new(check, Span::call_site());
        let parameters: Vec<_> = generics.type_params().map(|parameter| &parameter.ident).collect();
        let mut calls = Vec::new();
        for Field { ty, .. } in self.used() {
            if !parameters.iter().any(|parameter| mentions(ty.to_token_stream(), parameter)) {
                calls.push(quote!(#library::#check::<#ty>();));
            }
        }
        let (parameters, _, conditions) = generics.split_for_impl();
        quote! {
            const _: () = {
                // The derive adds conditions on parameters that the user may have bounded already.
                #[allow(clippy::multiple_bound_locations)]
                fn _check_fields #parameters () #conditions { #(#calls)* }
            };
        }
    }
}

/// Whether `name` occurs in `tokens`.
pub(crate) fn mentions(tokens: TokenStream, name: &Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == *name,
        TokenTree::Group(group) => mentions(group.stream(), name),
        _ => false,
    })
}
