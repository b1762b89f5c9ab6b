# Beside an agent's profile, this lets one of the tests' own programs be that agent.
agent: {names: [probe, save-file]}
