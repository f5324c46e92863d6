//! Reads `#[heddle(..)]` on a type and on its fields.
//!
//! All derives on one type see the same attributes, so each reads all of them and uses those that concern it.

use crate::library::Library;
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::meta::ParseNestedMeta;
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Attribute, Error, Path, Result, Token, Type, parenthesized};

/// What `#[heddle(..)]` says on a type. A flag is kept as the place where it was written.
#[derive(Default)]
pub(crate) struct TypeOptions {
    library: Option<Path>,
    pub(crate) name: Option<TokenStream>,
    pub(crate) packed: Option<Span>,
    pub(crate) on_create: Option<TokenStream>,
    pub(crate) on_destroy: Option<TokenStream>,
    pub(crate) requires: Vec<Required>,
    pub(crate) hashed: Option<Span>,
    pub(crate) unhashed: Option<Span>,
    pub(crate) saved: Option<Span>,
    pub(crate) unsaved: Option<Span>,
    /// The first option that only a component can have.
    component_option: Option<Path>,
}

/// One entry of `requires(..)`.
pub(crate) enum Required {
    /// `Bar`, which starts as its default.
    Default(Type),
    /// `Bar = value`.
    Typed(Type, TokenStream),
    /// `Bar(3)`, or any other expression that cannot be taken for a type.
    Value(TokenStream),
}

impl TypeOptions {
    pub(crate) fn read(attributes: &[Attribute]) -> Result<Self> {
        let mut options = Self::default();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("heddle")) {
            attribute.parse_nested_meta(|option| options.read_one(&option))?;
        }
        if let (Some(_), Some(span)) = (options.hashed, options.unhashed) {
            return Err(Error::new(span, "a type cannot be both `hashed` and `unhashed`; remove one"));
        }
        if let (Some(_), Some(span)) = (options.saved, options.unsaved) {
            return Err(Error::new(span, "a type cannot be both `saved` and `unsaved`; remove one"));
        }
        Ok(options)
    }

    /// As [`Self::read`], for a derive whose type cannot also be a component.
    pub(crate) fn read_for(derive: &str, attributes: &[Attribute]) -> Result<Self> {
        let options = Self::read(attributes)?;
        match &options.component_option {
            Some(path) => {
                let name = path.to_token_stream();
                Err(Error::new_spanned(path, format!("`{name}` is an option of `Component`, not of `{derive}`")))
            }
            None => Ok(options),
        }
    }

    fn read_one(&mut self, option: &ParseNestedMeta<'_>) -> Result<()> {
        let key = option.path.to_token_stream().to_string();
        if key == "crate" {
            return set_once(&mut self.library, option.value()?.parse()?, option);
        }
        self.component_option.get_or_insert_with(|| option.path.clone());
        match key.as_str() {
            "name" => set_once(&mut self.name, expression(option.value()?)?, option),
            "on_create" => set_once(&mut self.on_create, expression(option.value()?)?, option),
            "on_destroy" => set_once(&mut self.on_destroy, expression(option.value()?)?, option),
            "packed" => set_once(&mut self.packed, option.path.span(), option),
            "hashed" => set_once(&mut self.hashed, option.path.span(), option),
            "unhashed" => set_once(&mut self.unhashed, option.path.span(), option),
            "saved" => set_once(&mut self.saved, option.path.span(), option),
            "unsaved" => set_once(&mut self.unsaved, option.path.span(), option),
            "requires" => {
                let list;
                parenthesized!(list in option.input);
                self.requires.extend(list.parse_terminated(Required::parse, Token![,])?);
                Ok(())
            }
            _ => Err(option.error(format!(
                "unknown option `{key}`; a type takes `name`, `hashed`, `unhashed`, `saved`, `unsaved`, `packed`, \
                 `requires`, `on_create`, `on_destroy` and `crate`"
            ))),
        }
    }

    pub(crate) fn library(&self) -> Library {
        Library::find(self.library.as_ref())
    }
}

impl Parse for Required {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let ahead = input.fork();
        let starts_with_type = ahead.parse::<Type>().is_ok();
        if starts_with_type && (ahead.is_empty() || ahead.peek(Token![,])) {
            return Ok(Self::Default(input.parse()?));
        }
        if starts_with_type && ahead.peek(Token![=]) {
            let ty = input.parse()?;
            input.parse::<Token![=]>()?;
            return Ok(Self::Typed(ty, expression(input)?));
        }
        Ok(Self::Value(expression(input)?))
    }
}

/// Whether a field has `#[heddle(skip)]`.
pub(crate) fn is_skipped(attributes: &[Attribute]) -> Result<bool> {
    let mut is_skipped = false;
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("heddle")) {
        attribute.parse_nested_meta(|option| {
            if !option.path.is_ident("skip") {
                return Err(option.error("a field takes only `skip`; other options go above the type"));
            }
            is_skipped = true;
            Ok(())
        })?;
    }
    Ok(is_skipped)
}

/// Refuses `#[heddle(..)]` on a variant of an enum, where it would be ignored.
pub(crate) fn refuse_on_variant(attributes: &[Attribute]) -> Result<()> {
    match attributes.iter().find(|attribute| attribute.path().is_ident("heddle")) {
        Some(attribute) => Err(Error::new_spanned(attribute, "a variant takes no options; they go above the type")),
        None => Ok(()),
    }
}

fn set_once<T>(place: &mut Option<T>, value: T, option: &ParseNestedMeta<'_>) -> Result<()> {
    if place.is_some() {
        return Err(Error::new_spanned(&option.path, format!("`{}` is given twice", option.path.to_token_stream())));
    }
    *place = Some(value);
    Ok(())
}

/// Takes the tokens of one expression, for the compiler to parse.
///
/// `syn` parses every kind of expression only with its `full` feature, which doubles its build time. Finding the end
/// is enough here. That is the next comma, except among a closure's arguments or the arguments after `::<`.
fn expression(input: ParseStream<'_>) -> Result<TokenStream> {
    let mut tokens = TokenStream::new();
    if input.peek(Token![|]) {
        tokens.extend([input.parse::<TokenTree>()?]);
        while !input.peek(Token![|]) {
            tokens.extend([input.parse::<TokenTree>()?]);
        }
    }
    while !input.is_empty() && !input.peek(Token![,]) {
        if input.peek(Token![::]) && input.peek3(Token![<]) {
            input.parse::<syn::AngleBracketedGenericArguments>()?.to_tokens(&mut tokens);
        } else {
            tokens.extend([input.parse::<TokenTree>()?]);
        }
    }
    if tokens.is_empty() {
        return Err(input.error("expected an expression"));
    }
    Ok(tokens)
}
