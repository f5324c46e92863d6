//! Draws the world as a PNG: each prey a short streak whose hue is its heading, each hunter a white dart.

use crate::birds::{Hunter, Pos, Prey, Vel};
use crate::sky::Sky;
use glam::{Vec2, Vec3};
use heddle_ecs::prelude::*;
use heddle_examples::cli::Outcome;
use std::f32::consts::TAU;

const WIDTH: usize = 1280;
const HEIGHT: usize = 720;
/// The palette has this many hues, each in this many shades. A small one keeps the file small.
const HUES: usize = 36;
const SHADES: usize = 5;
const NIGHT: Vec3 = Vec3::new(0.02, 0.03, 0.08);
/// A streak shows this many seconds of flight.
const EXPOSURE: f32 = 0.2;

/// The light that has fallen on one pixel.
#[derive(Clone, Copy, Default)]
struct Pixel {
    prey: f32,
    /// The sum of the prey's velocities, each weighted by its light.
    heading: Vec2,
    hunter: f32,
}

struct Canvas {
    pixels: Vec<Pixel>,
    pixels_per_unit: f32,
}

impl Canvas {
    /// Calls `paint` along the fading streak behind a bird, with each pixel's share of the light.
    fn streak(&mut self, pos: Vec2, behind: Vec2, radius: f32, mut paint: impl FnMut(&mut Pixel, f32)) {
        let head = pos * self.pixels_per_unit;
        let tail = (pos + behind) * self.pixels_per_unit;
        let low = head.min(tail) - radius;
        let high = head.max(tail) + radius + 1.0;
        for y in low.y as usize..(high.y as usize).min(HEIGHT) {
            for x in low.x as usize..(high.x as usize).min(WIDTH) {
                let point = Vec2::new(x as f32, y as f32);
                let along = ((point - head).dot(tail - head) / head.distance_squared(tail).max(1e-6)).clamp(0.0, 1.0);
                let cover = (radius * (1.0 - 0.5 * along) - point.distance(head.lerp(tail, along))).clamp(0.0, 1.0);
                paint(&mut self.pixels[y * WIDTH + x], cover * (1.0 - 0.7 * along));
            }
        }
    }
}

/// The bytes of a PNG file.
pub fn draw(world: &World) -> Outcome<Vec<u8>> {
    let pixels_per_unit = HEIGHT as f32 / world.singleton::<Sky>()?.size().y;
    let mut canvas = Canvas { pixels: vec![Pixel::default(); WIDTH * HEIGHT], pixels_per_unit };
    let radius = (0.1 * pixels_per_unit).max(0.9);
    // Where birds are smaller than a pixel, each gives less light.
    let brightness = (0.33 * pixels_per_unit).min(2.0);
    for (pos, vel) in world.query::<(&Pos, &Vel)>().filter::<With<Prey>>() {
        canvas.streak(pos.0, -vel.0 * EXPOSURE, radius, |pixel, light| {
            pixel.prey += light * brightness;
            pixel.heading += vel.0 * light;
        });
    }
    for (pos, vel) in world.query::<(&Pos, &Vel)>().filter::<With<Hunter>>() {
        canvas.streak(pos.0, -vel.0 * EXPOSURE * 1.5, radius * 2.5, |pixel, light| pixel.hunter += light);
    }

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, WIDTH as u32, HEIGHT as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(palette());
    encoder.set_compression(png::Compression::High);
    encoder.set_filter(png::Filter::NoFilter);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&Vec::from_iter(canvas.pixels.iter().map(palette_index)))?;
    writer.finish()?;
    Ok(file)
}

/// The night, then the shades of each hue, then those of white.
fn palette() -> Vec<u8> {
    let hues = (0..HUES).map(|hue| {
        let angle = TAU * hue as f32 / HUES as f32;
        Vec3::new(0.62, 0.56, 0.72)
            + Vec3::new(0.38, 0.32, 0.28) * Vec3::new(0.0, 2.2, 3.9).map(|phase| libm::cosf(angle + phase))
    });
    let shades = hues
        .chain([Vec3::ONE])
        .flat_map(|colour| (1..=SHADES).map(move |shade| NIGHT.lerp(colour, shade as f32 / SHADES as f32)));
    std::iter::once(NIGHT).chain(shades).flat_map(|colour| colour.to_array().map(|part| (part * 255.0) as u8)).collect()
}

fn palette_index(pixel: &Pixel) -> u8 {
    let shade_of = |light: f32| (light.min(1.0) * SHADES as f32).round() as usize;
    let index = match (shade_of(pixel.hunter), shade_of(1.0 - libm::expf(-pixel.prey))) {
        (0, 0) => 0,
        (0, shade) => {
            let turns = libm::atan2f(pixel.heading.y, pixel.heading.x) / TAU + 1.0;
            (turns * HUES as f32) as usize % HUES * SHADES + shade
        }
        (shade, _) => HUES * SHADES + shade,
    };
    index as u8
}
