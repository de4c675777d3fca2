use std::fs;

#[test]
fn every_target_understands_its_seeds_and_survives_their_halves() {
    for name in ["feed", "import", "redirect", "spool"] {
        let (target, mut understood) = (super::start(name).unwrap(), 0);
        for seed in fs::read_dir(format!("seeds/{name}")).unwrap() {
            let seed = fs::read(seed.unwrap().path()).unwrap();
            understood += usize::from(target.run(&seed).unwrap());
            target.run(&seed[..seed.len() / 2]).unwrap();
        }
        assert!(understood >= 2, "{name} understood {understood}");
    }
}
