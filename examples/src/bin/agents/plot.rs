//! The plot: each count's mean over the runs of a case, step by step, in a band of one standard deviation.

use crate::models::Census;
use heddle_examples::cli::Outcome;
use plotters::prelude::*;

/// Okabe and Ito's colours, which people with any colour vision can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(60, 60, 60),
];

/// The sums that give a mean and a spread.
#[derive(Clone, Copy, Default)]
struct Sums {
    runs: f64,
    values: f64,
    squares: f64,
}

impl Sums {
    fn mean(self) -> f64 {
        self.values / self.runs
    }

    fn deviation(self) -> f64 {
        ((self.squares - self.values * self.mean()) / (self.runs - 1.0).max(1.0)).max(0.0).sqrt()
    }
}

/// A label, and the sums for each step.
#[derive(Default)]
pub struct Curves(Vec<(String, Vec<Sums>)>);

impl Curves {
    /// Adds one run of the case that has the label `case`.
    pub fn add(&mut self, case: &str, steps: &[Census]) {
        for (column, (name, _)) in steps[0].iter().enumerate() {
            let label = if case.is_empty() { (*name).to_owned() } else { format!("{name} ({case})") };
            let index = self.0.iter().position(|(other, _)| *other == label).unwrap_or(self.0.len());
            if index == self.0.len() {
                self.0.push((label, vec![Sums::default(); steps.len()]));
            }
            for (sums, census) in self.0[index].1.iter_mut().zip(steps) {
                let value = census[column].1 as f64;
                *sums =
                    Sums { runs: sums.runs + 1.0, values: sums.values + value, squares: sums.squares + value * value };
            }
        }
    }

    pub fn to_svg(&self, title: &str) -> Outcome<String> {
        let all = || self.0.iter().flat_map(|(_, steps)| steps);
        let top = all().map(|sums| sums.mean() + sums.deviation()).fold(1.0, f64::max) * 1.05;
        let last_step = self.0.iter().map(|(_, steps)| steps.len()).max().unwrap_or(0).max(2);
        let runs = all().next().map_or(0.0, |sums| sums.runs);
        // The legend stands beside the curves, so that it hides none.
        let legend_width = 60 + 7 * self.0.iter().map(|(label, _)| label.len()).max().unwrap_or(0) as u32;
        let height = 480.max(80 + 20 * self.0.len() as u32);

        let mut svg = String::new();
        let page = SVGBackend::with_string(&mut svg, (760 + legend_width, height)).into_drawing_area();
        page.fill(&WHITE)?;
        let (left, legend) = page.split_horizontally(760);
        let caption =
            if runs == 1.0 { title.to_owned() } else { format!("{title}: mean and standard deviation of {runs} runs") };
        let mut chart = ChartBuilder::on(&left)
            .caption(caption, ("sans-serif", 20))
            .margin(14)
            .x_label_area_size(44)
            .y_label_area_size(76)
            .build_cartesian_2d(1..last_step, 0.0..top)?;
        let mut mesh = chart.configure_mesh();
        mesh.light_line_style(TRANSPARENT).bold_line_style(BLACK.mix(0.1)).label_style(("sans-serif", 15));
        mesh.x_desc("step").y_desc("count").y_label_formatter(&|count| format!("{count}")).draw()?;

        for (index, (label, steps)) in self.0.iter().enumerate() {
            let colour = COLOURS[index % COLOURS.len()];
            let edge = |side: f64| {
                (1..steps.len() + 1)
                    .zip(steps)
                    .map(move |(step, sums)| (step, (sums.mean() + side * sums.deviation()).max(0.0)))
            };
            chart.draw_series([Polygon::new(Vec::from_iter(edge(1.0).chain(edge(-1.0).rev())), colour.mix(0.2))])?;
            chart.draw_series(LineSeries::new(edge(0.0), colour.stroke_width(2)))?;
            let y = 60 + 20 * index as i32;
            legend.draw(&PathElement::new([(4, y), (28, y)], colour.stroke_width(3)))?;
            legend.draw(&Text::new(label.as_str(), (34, y - 6), ("sans-serif", 15)))?;
        }
        page.present()?;
        drop((chart, left, legend, page));
        Ok(svg)
    }
}
