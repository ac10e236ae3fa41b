rootProject.name = "turnback"
