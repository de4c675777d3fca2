//! Synthetic visitors, for sample data and load tests. Each attribute has a long tail, as in real
//! traffic.

use std::net::Ipv4Addr;

use fastrand::Rng;
use hopwell_testkit::Mmdb;

const TOWNS: usize = 20_000;
const NETWORKS_PER_PLACE: usize = 3;
const SITES: usize = 5_000;
const AGENTS: usize = 5_000;

const CITIES: [[&str; 3]; 16] = [
    ["GB", "England", "London"],
    ["US", "New York", "New York"],
    ["DE", "Berlin", "Berlin"],
    ["US", "California", "San Francisco"],
    ["FR", "Île-de-France", "Paris"],
    ["NL", "North Holland", "Amsterdam"],
    ["CA", "Ontario", "Toronto"],
    ["IN", "Karnataka", "Bengaluru"],
    ["US", "Texas", "Austin"],
    ["SE", "Stockholm", "Stockholm"],
    ["BR", "São Paulo", "São Paulo"],
    ["DE", "Bavaria", "Munich"],
    ["JP", "Tokyo", "Tokyo"],
    ["AU", "New South Wales", "Sydney"],
    ["ES", "Madrid", "Madrid"],
    ["GB", "Scotland", "Edinburgh"],
];

const HOSTS: [&str; 10] = [
    "",
    "google.com",
    "l.instagram.com",
    "linkedin.com",
    "t.co",
    "reddit.com",
    "mail.google.com",
    "youtube.com",
    "bsky.app",
    "duckduckgo.com",
];

/// `#` stands for a version.
const AGENT_FORMS: [&str; 10] = [
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like \
     Gecko) Version/18.# Mobile/15E148 Safari/604.1",
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) \
     Chrome/140.0.#.0 Safari/537.36",
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.#.0 \
     Mobile Safari/537.36",
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) \
     Version/18.# Safari/605.1.15",
    "Slackbot-LinkExpanding 1.# (+https://api.slack.com/robots)",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like \
     Gecko) Mobile/22F76 Instagram 390.0.0.# (iPhone16,1; iOS 18_5; en_GB; en; scale=3.00)",
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) \
     Chrome/140.0.0.0 Safari/537.36 Edg/140.0.#.0",
    "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.#",
    "Mozilla/5.0 (iPad; CPU OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) \
     Version/18.# Mobile/15E148 Safari/604.1",
    "Mozilla/5.0 (Linux; Android 15; SM-S928B) AppleWebKit/537.36 (KHTML, like Gecko) \
     SamsungBrowser/28.# Chrome/130.0.0.0 Mobile Safari/537.36",
];

pub struct Audience {
    pub agents: Ranked<String>,
    /// An empty referrer is a direct visit.
    pub referrers: Ranked<String>,
    pub places: Ranked<Place>,
}

pub struct Place {
    /// Country, region and city.
    pub names: [String; 3],
    networks: [u32; NETWORKS_PER_PLACE],
}

impl Audience {
    pub fn new() -> Self {
        let mut random = Rng::with_seed(1);
        let agents = (0..AGENTS).map(|n| AGENT_FORMS[n % 10].replace('#', &(n / 10).to_string()));
        let sites = (0..SITES).map(|n| format!("site-{n}.example"));
        let towns = (0..TOWNS).map(|n| {
            [CITIES[n % 16][0].to_owned(), format!("Region {}", n % 1_600), format!("Town {n}")]
        });
        let places = CITIES.map(|names| names.map(String::from)).into_iter().chain(towns);
        let mut network = || random.u32(11 << 16..127 << 16) << 8;
        let places = places.map(|names| Place { names, networks: [(); _].map(|()| network()) });
        Self {
            agents: Ranked::new(agents.collect(), 1.1),
            referrers: Ranked::new(HOSTS.map(String::from).into_iter().chain(sites).collect(), 1.3),
            places: Ranked::new(places.collect(), 1.1),
        }
    }

    /// Empty for a direct visit.
    pub fn some_referrer(&self, random: &mut Rng) -> String {
        match self.referrers.draw(random) {
            direct if direct.is_empty() => String::new(),
            host => format!("https://{host}/{}", random.u16(..)),
        }
    }

    /// An MMDB file that knows every place.
    pub fn database(&self) -> Vec<u8> {
        let mut database = Mmdb::new("Sample-City");
        for Place { names: [country, region, city], networks } in &self.places.items {
            let networks = networks.map(|network| format!("{}/24", Ipv4Addr::from(network)));
            database.add(networks, &Mmdb::city(country, region, city));
        }
        database.bytes()
    }
}

impl Place {
    pub fn some_address(&self, random: &mut Rng) -> Ipv4Addr {
        (self.networks[random.usize(..NETWORKS_PER_PLACE)] + random.u32(..256)).into()
    }
}

/// Items with a Zipf distribution: the k-th is drawn in proportion to 1/k to some power.
pub struct Ranked<T> {
    pub items: Vec<T>,
    cumulative: Vec<f64>,
}

impl<T> Ranked<T> {
    pub fn new(items: Vec<T>, power: f64) -> Self {
        let weights = (1..=items.len()).map(|rank| (rank as f64).powf(-power));
        let sums = weights.scan(0.0, |sum, weight| {
            *sum += weight;
            Some(*sum)
        });
        Self { cumulative: sums.collect(), items }
    }

    /// Returns the sum of the weights, relative to the first item's.
    pub fn total_weight(&self) -> f64 {
        self.cumulative[self.items.len() - 1]
    }

    pub fn draw_index(&self, random: &mut Rng) -> usize {
        let drawn = random.f64() * self.total_weight();
        self.cumulative.partition_point(|&sum| sum < drawn)
    }

    pub fn draw(&self, random: &mut Rng) -> &T {
        &self.items[self.draw_index(random)]
    }
}
